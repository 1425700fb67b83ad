//! One difference between Terraform and Azure.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::context::Context;
use crate::model::id::ResourceId;
use crate::model::severity::Severity;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::Display,
    strum::VariantArray,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Missing,
    SubnetBinding,
    PendingReplacement,
    Changed,
    Failed,
    ExtraNodePool,
    Unmanaged,
    OrphanedNodeGroup,
    OrphanedLoadBalancer,
    OrphanedPublicIp,
    OrphanedFrontend,
    MissingRole,
    AutoscalerConflict,
    DoubleOwnership,
    StaleLock,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// Stays the same across scans, spellings of the id and renames of the attribute.
    pub id: String,
    pub kind: Kind,
    pub severity: Severity,
    /// An ARM id, or for a stale lock the state's name.
    pub resource_id: String,
    pub attribute: Option<String>,
    /// The Terraform address.
    pub address: Option<String>,
    /// The state that holds it.
    pub source: Option<String>,
    pub declared: Value,
    pub actual: Value,
    pub evidence: String,
    pub subscription: Option<String>,
    /// The name of the cluster that it is, is part of, or serves.
    pub cluster: Option<String>,
    /// The configured routing labels, from the resource's tags.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// It rests on a state's last good copy, or could not be checked again.
    pub stale: bool,
    /// Why it is under `expected` or `ignored`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub context: Context,
    /// Why the daemon should wait before reporting it, if it is new.
    #[serde(skip)]
    pub hold: Option<Hold>,
    /// The history stores it, and reports leave it out.
    #[serde(default, skip_serializing)]
    pub involved: Involved,
}

/// What a finding is about besides its own resource and source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Involved {
    /// The children that differ, when it is filed on their parent.
    pub children: Vec<ResourceId>,
    /// Each state that owns the resource, when several do.
    pub states: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// An apply may be running.
    Locked,
    /// Azure is still working on the resource.
    Busy,
    /// Kubernetes makes and removes its addresses in several steps.
    Churn,
}

impl Finding {
    /// `field` tells findings of one kind on one resource apart.
    pub fn new(kind: Kind, severity: Severity, resource_id: &str, field: &str, evidence: String) -> Self {
        let digest = Sha256::digest(format!("{kind}\n{}\n{field}", resource_id.to_lowercase()));
        Self {
            id: hex::encode(digest.iter().take(6).copied().collect::<Vec<_>>()),
            kind,
            severity,
            resource_id: resource_id.to_owned(),
            attribute: None,
            address: None,
            source: None,
            declared: Value::Null,
            actual: Value::Null,
            evidence,
            subscription: None,
            cluster: None,
            labels: BTreeMap::new(),
            stale: false,
            reason: None,
            context: Context::default(),
            hold: None,
            involved: Involved::default(),
        }
    }

    pub fn arm_id(&self) -> Option<ResourceId> {
        ResourceId::parse(&self.resource_id).filter(|_| self.kind != Kind::StaleLock)
    }

    /// The names along its id, from the resource group on: `rg-shop/aks-shop/apps`.
    pub fn short_name(&self) -> String {
        let Some(id) = self.arm_id() else { return self.resource_id.clone() };
        let mut lineage: Vec<_> = id.ancestors().filter(|parent| parent.group_key().is_some()).collect();
        lineage.reverse();
        lineage.iter().chain([&id]).map(ResourceId::name).collect::<Vec<_>>().join("/")
    }

    pub(super) fn order(&self) -> (Reverse<Severity>, Kind, String, Option<String>) {
        (Reverse(self.severity), self.kind, self.resource_id.to_lowercase(), self.attribute.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Users keep ids in baselines, ignore rules and alerts.
    #[test]
    fn ids_never_change() {
        let finding =
            Finding::new(Kind::Changed, Severity::Info, "/subscriptions/S/resourceGroups/G", "tags.a", String::new());
        assert_eq!(finding.id, "49349e500776");
    }
}
