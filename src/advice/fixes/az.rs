//! How `az` names each type of resource, and what goes with one that is deleted.

use super::{run, say};
use crate::advice::shell::Command;
use crate::model::id::ResourceId;
use crate::model::live::LiveResource;
use crate::report::context::Step;
use crate::resources::{AGENT_POOL, CLUSTER, family_of};

/// The command group of each collection, and the flag that names its parent.
const GROUPS: [(&str, &str, &str); 15] = [
    ("managedClusters", "aks", ""),
    ("agentPools", "aks nodepool", "--cluster-name"),
    ("publicIPAddresses", "network public-ip", ""),
    ("loadBalancers", "network lb", ""),
    ("frontendIPConfigurations", "network lb frontend-ip", "--lb-name"),
    ("backendAddressPools", "network lb address-pool", "--lb-name"),
    ("addresses", "network lb address-pool address", "--pool-name"),
    ("loadBalancingRules", "network lb rule", "--lb-name"),
    ("probes", "network lb probe", "--lb-name"),
    ("inboundNatRules", "network lb inbound-nat-rule", "--lb-name"),
    ("inboundNatPools", "network lb inbound-nat-pool", "--lb-name"),
    ("outboundRules", "network lb outbound-rule", "--lb-name"),
    ("subnets", "network vnet subnet", "--vnet-name"),
    ("securityRules", "network nsg rule", "--nsg-name"),
    ("routes", "network route-table route", "--route-table-name"),
];

pub fn command(verb: &str, id: &ResourceId) -> Command {
    let collection = family_of(id).collection();
    if collection == "resourceGroups" {
        return Command::new("az group").then(verb).subscription(id).flag("--name", id.name());
    }
    let Some((_, group, parent_flag)) = GROUPS.iter().find(|(known, ..)| *known == collection) else {
        return Command::new("az resource").then(verb).flag("--ids", &id.to_string());
    };
    let is_member = collection == "addresses";
    let mut command = Command::new("az").then(group).then(if is_member && verb == "delete" { "remove" } else { verb });
    command = command.group(id);
    if is_member {
        command = command.flag("--lb-name", id.top_level().name());
    }
    if let Some(parent) = id.parent().filter(|_| !parent_flag.is_empty()) {
        command = command.flag(parent_flag, parent.name());
    }
    command.flag("--name", id.name())
}

/// `az aks get-credentials` names a context after its cluster.
pub fn kubectl(cluster: &ResourceId, words: &str) -> Command {
    Command::new("kubectl").flag("--context", cluster.name()).then(words)
}

/// The steps that look at a resource, and then delete it.
pub fn check_and_delete(resource: &LiveResource) -> Vec<Step> {
    let (id, noun) = (&resource.id, resource.family.noun);
    let mut steps = vec![run(
        format!("Check that the {noun} `{}` is not needed. {}", id.name(), what_to_check(id)),
        command("show", id),
    )];
    if resource.family.is(AGENT_POOL) {
        let nodes = kubectl(&id.top_level(), "describe nodes");
        steps.push(run(
            "See which pods run on it, and check that other pools can take them.",
            nodes.flag("--selector", &format!("kubernetes.azure.com/agentpool={}", id.name())),
        ));
    } else if resource.family.is(CLUSTER) {
        steps.push(run("See what runs on it.", kubectl(id, "get pods,persistentvolumeclaims --all-namespaces")));
    }
    steps.push(run("Delete it.", command("delete", id)).losing(loss(id, Some(resource))));
    steps
}

fn what_to_check(id: &ResourceId) -> &'static str {
    match family_of(id).collection() {
        "publicIPAddresses" => "Nothing should be attached to it, and no DNS record or allow list should name it.",
        "loadBalancers" => "Its backend pools should be empty, and not just for now.",
        "subnets" => "It should have no IP configurations.",
        _ => "Keep this output, in case it must be made again.",
    }
}

pub fn loss(id: &ResourceId, resource: Option<&LiveResource>) -> String {
    let text = match family_of(id).collection() {
        "publicIPAddresses" if resource.is_some_and(|address| !address.setting("public_ip_prefix_id").is_null()) => {
            "Its DNS label. The address goes back to its prefix."
        }
        "publicIPAddresses" => {
            let address = resource.and_then(LiveResource::public_ip).and_then(|facts| facts.address.as_deref());
            let named = address.map(|address| format!(" {address}")).unwrap_or_default();
            return format!("The address{named} is released, and is gone for good.");
        }
        "agentPools" => "Its nodes are deleted and their pods evicted, with all data on the nodes' own disks.",
        "managedClusters" => "Every workload, and the node resource group with its disks and addresses.",
        "loadBalancers" => "Its rules, probes and private addresses. Its public addresses stay, and are still billed.",
        "subnets" => "Its address range and bindings.",
        "resourceGroups" => "Everything in the group, for good: disks with their data, and addresses.",
        "" => "The resource, and all data in it.",
        _ => "Its settings. Traffic that relies on it stops, or takes another way.",
    };
    text.to_owned()
}

/// AKS does not support changes that are made by hand to what it runs in the node resource group.
pub fn ask_support(id: &ResourceId) -> Step {
    say(format!(
        "Do not edit the load balancer by hand: AKS runs it, and does not support that. Ask Azure support to remove {id}."
    ))
}
