//! Which subscriptions a scan reads, and which ids it must account for.

use std::collections::BTreeSet;

use futures::future::join_all;
use tokio::time::Instant;

use crate::azure::Arm;
use crate::config::{ManagementGroup, Scope, Shard};
use crate::deadline::within;
use crate::model::declared::{Record, Source};
use crate::model::id::ResourceId;
use crate::model::json::ArmBody;
use crate::model::problem::Problem;
use crate::resources::{AGENT_POOL, CLUSTER};

pub struct Wanted {
    pub subscriptions: BTreeSet<String>,
    /// Every id in those subscriptions that a state mentions.
    pub declared: BTreeSet<ResourceId>,
    /// The clusters that a state mentions, in any subscription.
    pub clusters: BTreeSet<ResourceId>,
    /// The subscriptions of the subnets that state puts clusters with a managed identity on. Their roles are listed
    /// without waiting to see the clusters, which saves a round trip.
    pub node_networks: BTreeSet<String>,
    /// Whether resources of other types matter even when no state mentions them.
    pub other_types: bool,
}

impl Wanted {
    /// `members` are the subscriptions of the configured management groups.
    pub fn new(sources: &[Source], scope: &Scope, members: BTreeSet<String>) -> Self {
        let records = || sources.iter().flat_map(Source::records);
        let mut subscriptions = members;
        subscriptions.extend(scope.subscriptions.iter().map(|id| id.to_string()));
        if subscriptions.is_empty() {
            let mentioned: BTreeSet<_> = records().filter_map(|record| record.id.subscription()).collect();
            subscriptions.extend(mentioned.into_iter().map(str::to_owned));
        }
        if !scope.shard.is_whole() {
            let linked = linked_to(scope.shard, records());
            subscriptions
                .retain(|subscription| scope.shard.reports(Some(subscription)) || linked.contains(subscription));
        }
        let declared = records().map(|record| &record.id).filter(|id| is_in(id, &subscriptions)).cloned().collect();
        let clusters = records().filter(|record| record.family.is(CLUSTER)).map(|record| record.id.clone()).collect();
        let node_networks = node_networks(records().filter(|record| is_in(&record.id, &subscriptions)));
        Self { subscriptions, declared, clusters, node_networks, other_types: !scope.unmanaged_types.is_empty() }
    }

    pub fn only(&self, subscriptions: &BTreeSet<String>) -> Self {
        let declared = self.declared.iter().filter(|id| is_in(id, subscriptions)).cloned().collect();
        Self {
            subscriptions: subscriptions.clone(),
            declared,
            clusters: self.clusters.clone(),
            node_networks: self.node_networks.clone(),
            other_types: self.other_types,
        }
    }
}

pub(super) fn is_in(id: &ResourceId, subscriptions: &BTreeSet<String>) -> bool {
    id.subscription().is_some_and(|subscription| subscriptions.contains(subscription))
}

fn node_networks<'a>(records: impl Iterator<Item = &'a Record> + Clone) -> BTreeSet<String> {
    let has_identity = |record: &&Record| record.setting("identity.type").is_some_and(|kind| !kind.is_null());
    let clusters = records.clone().filter(|record| record.family.is(CLUSTER)).filter(has_identity);
    let clusters: BTreeSet<_> = clusters.map(|cluster| &cluster.id).collect();
    let pools = records.filter(|record| record.family.is(AGENT_POOL) && clusters.contains(&record.id.top_level()));
    pools.filter_map(|pool| Some(pool.setting("vnet_subnet_id")?.id_at("")?.subscription()?.to_owned())).collect()
}

/// A hub's subnet is judged by the clusters on it, and they by it. So a shard also reads, without reporting on them,
/// the subscriptions that share a network with its own.
fn linked_to<'a>(shard: Shard, records: impl Iterator<Item = &'a Record>) -> BTreeSet<String> {
    let mut linked = BTreeSet::new();
    for record in records {
        let claims =
            record.family.fields.iter().enumerate().filter_map(|(index, field)| record.claims.get(index, field));
        let values =
            claims.flat_map(|claim| claim.value.as_array().map_or(std::slice::from_ref(claim.value), Vec::as_slice));
        for target in
            values.filter_map(|value| value.id_at("")).filter(|id| id.arm_type().starts_with("microsoft.network/"))
        {
            let ends = [record.id.subscription(), target.subscription()];
            if ends[0] != ends[1] && ends.iter().any(|end| shard.reports(*end)) {
                linked.extend(ends.into_iter().flatten().map(str::to_owned));
            }
        }
    }
    linked
}

/// The subscriptions under each management group, at any depth.
pub async fn members(arm: &Arm, groups: &[ManagementGroup], deadline: Instant) -> Vec<Result<Vec<String>, Problem>> {
    let subscription = |entry: serde_json::Value| Some(entry.id_at("id")?.subscription()?.to_owned());
    let list = async |group: &ManagementGroup| {
        let path = format!("{}/descendants", group.0);
        let entries = within(deadline, arm.list(&path, &[("api-version", "2020-05-01")], subscription)).await?;
        Ok(entries.into_iter().flatten().collect())
    };
    join_all(groups.iter().map(list)).await
}
