//! Seeded estates of any size, with records and bodies as large as real ones and a little planted drift.

mod bodies;
mod cluster;
mod records;

use std::collections::BTreeSet;

use serde_json::Value;

use self::cluster::{Cluster, Drift};
use crate::{Handle, Report};

const CONTAINER: &str = "fleet/tfstate";
/// One cluster in this many has drifted.
const DRIFT_EVERY: usize = 10;

/// Each cluster has a group, a network, a subnet with its NSG, an identity with a role, and a node resource group.
#[derive(Clone, Copy)]
pub struct Fleet {
    pub seed: u64,
    pub subscriptions: usize,
    pub clusters: usize,
    pub states: usize,
    /// For each cluster, with its default pool. At least two.
    pub pools: usize,
    /// On each cluster's load balancer. Terraform holds half of them.
    pub addresses: usize,
    /// Beside each cluster, in no state and attached to nothing. Each is a finding, and has an `owner` tag of its own.
    pub spare_addresses: usize,
    /// For each cluster: resources of another provider, which azdrift has to pass over.
    pub helm_releases: usize,
    /// Whether one cluster in ten has drifted.
    pub drifts: bool,
}

impl Fleet {
    /// Twelve Terraform resources a cluster, in one subscription and one state.
    pub fn team(clusters: usize) -> Self {
        Self {
            seed: 1,
            subscriptions: 1,
            clusters,
            states: 1,
            pools: 4,
            addresses: 3,
            spare_addresses: 0,
            helm_releases: 0,
            drifts: true,
        }
    }

    /// Ten pools and twenty addresses a cluster, ten clusters a subscription and two a state.
    pub fn company(clusters: usize) -> Self {
        Self {
            subscriptions: clusters.div_ceil(10),
            states: clusters.div_ceil(2),
            pools: 10,
            addresses: 20,
            ..Self::team(clusters)
        }
    }

    /// The first is [`crate::SUBSCRIPTION`].
    pub fn subscription(&self, number: usize) -> String {
        if number == 0 { crate::SUBSCRIPTION.to_owned() } else { crate::guid(&format!("{} {number}", self.seed)) }
    }

    /// Puts the bodies into ARM and the states into Blob Storage, and gives the container's URL.
    pub fn deploy(&self, azure: &Handle) -> String {
        for subscription in 0..self.subscriptions {
            azure.load(self.bodies(subscription));
        }
        self.upload_states(azure)
    }

    pub fn upload_states(&self, azure: &Handle) -> String {
        (0..self.states).for_each(|number| self.upload_state(azure, number));
        format!("{}/{CONTAINER}", azure.url())
    }

    /// Gives the blob a new ETag.
    pub fn upload_state(&self, azure: &Handle, number: usize) {
        azure.put_blob(&format!("{CONTAINER}/platform/stack-{number:04}.tfstate"), self.state(number));
    }

    /// How many of these requests downloaded a state.
    pub fn downloads(requests: &[crate::Request]) -> usize {
        requests.iter().filter(|request| request.method == "GET" && request.path_ends_with(".tfstate")).count()
    }

    pub fn bodies(&self, subscription: usize) -> Vec<Value> {
        self.share(subscription, self.subscriptions).flat_map(|cluster| bodies::of(&cluster)).collect()
    }

    pub fn state(&self, number: usize) -> String {
        records::state(self.share(number, self.states))
    }

    /// The root module that a fleet of one state and no Helm release was applied from, and `cluster/main.tf`.
    pub fn configuration(&self) -> (String, &'static str) {
        let names: Value = self.share(0, 1).map(|cluster| cluster.name).collect();
        let (pools, addresses) = (self.pools - 1, self.addresses / 2);
        let root = format!(
            "module \"cluster\" {{\n  source = \"./cluster\"\n  for_each = toset({names})\n  name = each.key\n  \
             pools = {pools}\n  addresses = {addresses}\n}}\n"
        );
        (root, include_str!("cluster.tf"))
    }

    /// The instances of azurerm resources in all states.
    pub fn azure_instances(&self) -> usize {
        self.clusters * (7 + self.pools + self.addresses / 2)
    }

    /// What a scan of one subscription must find, each as `kind id attribute` in lower case.
    pub fn planted_in(&self, subscription: usize) -> BTreeSet<String> {
        self.share(subscription, self.subscriptions).flat_map(|cluster| cluster.findings()).collect()
    }

    pub fn planted(&self) -> BTreeSet<String> {
        (0..self.subscriptions).flat_map(|subscription| self.planted_in(subscription)).collect()
    }

    /// Panics unless the report has exactly these findings, and nothing unknown.
    #[track_caller]
    pub fn assert_found(report: &Report, planted: &BTreeSet<String>) {
        let line = |finding: &Value| {
            let words = ["kind", "resource_id", "attribute"].map(|key| finding[key].as_str().unwrap_or_default());
            words.join(" ").trim_end().to_lowercase()
        };
        let found: BTreeSet<_> = report.list("findings").iter().map(line).collect();
        let unplanted: Vec<_> = found.difference(planted).take(5).collect();
        let missed: Vec<_> = planted.difference(&found).take(5).collect();
        let unknown: Vec<_> = report.list("unknown").iter().take(5).collect();
        assert!(
            unplanted.is_empty() && missed.is_empty() && unknown.is_empty(),
            "not planted: {unplanted:#?}\nmissed: {missed:#?}\nunknown: {unknown:#?}"
        );
        assert_eq!(report.list("findings").len(), planted.len(), "a finding is repeated");
    }

    /// One of `parts` even runs of the clusters.
    fn share(&self, part: usize, parts: usize) -> impl Iterator<Item = Cluster> {
        let start = move |part: usize| (part * self.clusters).div_ceil(parts);
        (start(part)..start(part + 1)).map(|number| {
            let drift = (self.drifts && number % DRIFT_EVERY == self.seed as usize % DRIFT_EVERY)
                .then(|| Drift::ALL[number / DRIFT_EVERY % Drift::ALL.len()]);
            Cluster::new(*self, number, self.subscription(number * self.subscriptions / self.clusters), drift)
        })
    }
}

/// `template` with `own` laid over it, at any depth. A block of one item is stepped through.
fn overlaid(template: &Value, own: Value) -> Value {
    fn lay(base: &mut Value, own: Value) {
        match (base, own) {
            (Value::Object(base), Value::Object(own)) => {
                own.into_iter().for_each(|(name, value)| lay(base.entry(name).or_insert(Value::Null), value));
            }
            (Value::Array(block), own @ Value::Object(_)) => lay(&mut block[0], own),
            (base, own) => *base = own,
        }
    }
    let mut whole = template.clone();
    lay(&mut whole, own);
    whole
}
