//! The names and choices of one cluster, which its records and its bodies share.

use serde_json::{Value, json};

use super::Fleet;
use crate::NETWORK_CONTRIBUTOR;

pub const LOCATION: &str = "northeurope";
const SIZES: [&str; 4] = ["Standard_D4ds_v5", "Standard_D8ds_v5", "Standard_E8ds_v5", "Standard_F16s_v2"];

/// What was done in Azure behind Terraform's back.
#[derive(Clone, Copy, PartialEq)]
pub enum Drift {
    RaisedMaximum,
    AddedPool,
    UnboundSecurityGroup,
    DeletedPool,
    SpareAddress,
}

impl Drift {
    pub const ALL: [Self; 5] =
        [Self::RaisedMaximum, Self::AddedPool, Self::UnboundSecurityGroup, Self::DeletedPool, Self::SpareAddress];
}

pub struct Cluster {
    pub fleet: Fleet,
    pub number: usize,
    pub name: String,
    pub subscription: String,
    pub drift: Option<Drift>,
    pub group: String,
    pub node_group: String,
    pub id: String,
    pub network: String,
    pub subnet: String,
    pub security_group: String,
    pub identity: String,
}

pub struct Pool {
    pub name: String,
    pub size: &'static str,
    pub nodes: usize,
}

impl Cluster {
    pub fn new(fleet: Fleet, number: usize, subscription: String, drift: Option<Drift>) -> Self {
        let name = format!("product-{number:05}");
        let groups = format!("/subscriptions/{subscription}/resourceGroups");
        let group = format!("{groups}/rg-{name}");
        let network = format!("{group}/providers/Microsoft.Network/virtualNetworks/vnet-{name}");
        Self {
            node_group: format!("{groups}/MC_rg-{name}_aks-{name}_{LOCATION}"),
            id: format!("{group}/providers/Microsoft.ContainerService/managedClusters/aks-{name}"),
            subnet: format!("{network}/subnets/nodes"),
            security_group: format!("{group}/providers/Microsoft.Network/networkSecurityGroups/nsg-{name}"),
            identity: format!("{group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/id-{name}"),
            fleet,
            number,
            name,
            subscription,
            drift,
            group,
            network,
        }
    }

    /// The source of everything random: it depends on the seed, the cluster and `what`.
    pub fn guid(&self, what: &str) -> String {
        crate::guid(&format!("{} {} {what}", self.fleet.seed, self.number))
    }

    pub fn tags(&self) -> Value {
        json!({"team": format!("team-{}", self.number % 40), "environment": "production", "cost-centre": "4711"})
    }

    /// Number 0 is the default pool.
    pub fn pool(&self, number: usize) -> Pool {
        let name = if number == 0 { "system".to_owned() } else { format!("work{number}") };
        let dice = usize::from_str_radix(&self.guid(&name)[..4], 16).unwrap();
        Pool { name, size: SIZES[dice % SIZES.len()], nodes: 2 + dice / SIZES.len() % 4 }
    }

    pub fn pool_id(&self, number: usize) -> String {
        format!("{}/agentPools/{}", self.id, self.pool(number).name)
    }

    pub fn declared_addresses(&self) -> impl Iterator<Item = String> {
        (0..self.fleet.addresses / 2).map(|number| address(&self.group, &format!("pip-ingress-{number}")))
    }

    pub fn spare_addresses(&self) -> impl Iterator<Item = String> {
        let count = self.fleet.spare_addresses + usize::from(self.drift == Some(Drift::SpareAddress));
        (0..count).map(|number| address(&self.group, &format!("pip-spare-{number}")))
    }

    pub fn outbound_address(&self) -> String {
        address(&self.node_group, &self.guid("outbound"))
    }

    /// The address that Azure gave to the resource with this id.
    pub fn ip(&self, id: &str) -> String {
        let [.., high, low] = u32::from_str_radix(&self.guid(id)[..4], 16).unwrap().to_be_bytes();
        format!("198.18.{high}.{low}")
    }

    pub fn kubelet_identity(&self) -> String {
        let (group, name) = (&self.node_group, &self.name);
        format!("{group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/aks-{name}-agentpool")
    }

    pub fn assignment(&self, scope: &str) -> String {
        format!("{scope}/providers/Microsoft.Authorization/roleAssignments/{}", self.guid(scope))
    }

    pub fn role(&self) -> String {
        let subscription = &self.subscription;
        format!("/subscriptions/{subscription}/providers/Microsoft.Authorization/roleDefinitions/{NETWORK_CONTRIBUTOR}")
    }

    pub fn host(&self, infix: &str) -> String {
        format!("{}-{}.{infix}.{LOCATION}.azmk8s.example", self.name, &self.guid("host")[..8])
    }

    pub fn findings(&self) -> Vec<String> {
        let drifted = self.drift.and_then(|drift| match drift {
            Drift::RaisedMaximum => Some(format!("changed {} max_count", self.pool_id(1))),
            Drift::AddedPool => Some(format!("extra_node_pool {}", self.pool_id(self.fleet.pools))),
            Drift::UnboundSecurityGroup => Some(format!("subnet_binding {} network_security_group_id", self.subnet)),
            Drift::DeletedPool => Some(format!("missing {}", self.pool_id(self.fleet.pools - 1))),
            Drift::SpareAddress => None,
        });
        let spare = self.spare_addresses().map(|id| format!("orphaned_public_ip {id}"));
        spare.chain(drifted).map(|line| line.to_lowercase()).collect()
    }
}

pub fn address(group: &str, name: &str) -> String {
    format!("{group}/providers/Microsoft.Network/publicIPAddresses/{name}")
}

pub fn name_of(id: &str) -> &str {
    id.rsplit('/').next().unwrap()
}
