//! Runs one record and one ARM body through a family's table.

use serde_json::{Value, json};

use super::{Claims, Difference, Verdict};
use crate::model::id::ResourceId;
use crate::model::live::LiveResource;

pub const CLUSTER: &str = "Microsoft.ContainerService/managedClusters/aks";
pub const CLEAN: [&str; 0] = [];

/// A live resource, and the cluster that uses it.
pub struct Azure {
    live: LiveResource,
    cluster: Option<LiveResource>,
}

impl Azure {
    /// `path` is the part of the id after `providers`.
    pub fn has(path: &str, properties: Value) -> Self {
        Self::has_body(path, json!({"properties": properties}))
    }

    pub fn has_body(path: &str, mut body: Value) -> Self {
        let id = ResourceId::parse(&format!("/subscriptions/s/resourceGroups/g/providers/{path}")).unwrap();
        if let Some(witness) = super::family_of(&id).witnesses.last()
            && body["properties"][witness].is_null()
        {
            body["properties"][witness] = json!("");
        }
        let live = LiveResource::read(id, &body).remove(0);
        Self { cluster: (path == CLUSTER).then(|| live.clone()), live }
    }

    pub fn in_cluster(self, properties: Value) -> Self {
        Self { cluster: Self::has(CLUSTER, properties).cluster, ..self }
    }

    /// Each difference from an azurerm record, as `attribute: expected|info|warning|critical`.
    pub fn against(&self, attributes: Value) -> Vec<String> {
        self.differences(&Claims::from_azurerm(self.live.family, &attributes, &[]))
    }

    pub fn against_azapi(&self, properties: Value) -> Vec<String> {
        let attributes = json!({"type": format!("{}@2025-01-01", self.live.family.arm_type), "identity": []});
        self.differences(&Claims::from_azapi(self.live.family, &json!({"properties": properties}), &attributes, &[]))
    }

    /// The verdict on it as a child that no state declares.
    pub fn undeclared(&self) -> String {
        word(&(self.live.family.nesting.as_ref().unwrap().added)(&self.live))
    }

    fn differences(&self, claims: &Claims) -> Vec<String> {
        let mut found = Vec::new();
        for (index, field) in self.live.family.fields.iter().enumerate() {
            let Some(claim) = claims.get(index, field) else { continue };
            for (key, declared, actual) in field.pairs(claim.value, self.live.settings.get(index)) {
                let cluster = self.cluster.as_ref();
                let verdict = field.verdict(&Difference { declared, actual, key, live: &self.live, cluster });
                let attribute = key.iter().fold(claim.attribute(), |attribute, key| format!("{attribute}.{key}"));
                if verdict != Verdict::Same {
                    found.push(format!("{attribute}: {}", word(&verdict)));
                }
            }
        }
        found
    }
}

fn word(verdict: &Verdict) -> String {
    match verdict {
        Verdict::Same => "same".into(),
        Verdict::Expected(_) => "expected".into(),
        Verdict::Drift(severity, _) => severity.to_string(),
    }
}
