//! Could this scan have seen a finding? Only what the finding rests on counts, so that something
//! which is unreadable for good keeps no unrelated finding open.

use std::collections::{HashMap, HashSet};

use crate::model::id::ResourceId;
use crate::model::observation::{Observation, Presence};
use crate::model::problem::Reason;
use crate::report::{Finding, Kind, Report, SERVICES, SourceStatus, Unknown};
use crate::resources::{self, CLUSTER, RESOURCE_GROUP};

pub struct BlindSpots<'a> {
    live: &'a Observation,
    sources: HashMap<&'a str, SourceStatus>,
    /// By the key of their Azure id.
    in_azure: HashMap<String, Vec<&'a Unknown>>,
    /// The names of states, containers, plans and other inputs.
    inputs: Vec<&'a str>,
    /// Clusters whose Services were configured and not read, by name.
    without_services: HashSet<String>,
    /// Clusters that are unknown themselves, by name.
    unseen_clusters: HashSet<String>,
    lacks_a_state: bool,
}

impl<'a> BlindSpots<'a> {
    pub fn new(report: &'a Report, live: &'a Observation) -> Self {
        let sources = report.sources.iter().map(|source| (source.name.as_str(), source.status)).collect();
        let mut spots = Self {
            live,
            sources,
            in_azure: HashMap::new(),
            inputs: Vec::new(),
            without_services: HashSet::new(),
            unseen_clusters: HashSet::new(),
            lacks_a_state: report.sources.iter().any(|source| source.status == SourceStatus::Unreadable),
        };
        for unknown in &report.unknown {
            let scope = unknown.scope.to_lowercase();
            if unknown.resource_type.as_deref() == Some(SERVICES) {
                spots.without_services.extend(scope.rsplit('/').next().map(str::to_owned));
            } else if scope.starts_with("/subscriptions/") {
                let cluster = scope.rsplit_once("/managedclusters/").filter(|(_, name)| !name.contains('/'));
                spots.unseen_clusters.extend(cluster.map(|(_, name)| name.to_owned()));
                spots.in_azure.entry(scope).or_default().push(unknown);
            } else {
                spots.inputs.push(&unknown.scope);
            }
        }
        spots
    }

    pub fn has_source(&self, name: &str) -> bool {
        self.sources.contains_key(name)
    }

    /// Whether a state of which nothing is known may be what brought something into scope.
    pub fn lacks_a_state(&self) -> bool {
        self.lacks_a_state
    }

    pub fn hide(&self, finding: &Finding) -> bool {
        self.hide_its_source(finding)
            || finding.arm_id().is_some_and(|id| self.withhold(finding, &id) || self.hide_in_azure(finding, &id))
    }

    fn hide_its_source(&self, finding: &Finding) -> bool {
        let is_unread = |name: &str| match self.sources.get(name) {
            Some(status) => *status != SourceStatus::Ok,
            // A folder, container or prefix that cannot be listed stands for the states in it.
            None => self.inputs.iter().any(|input| name.starts_with(input)),
        };
        finding.source.iter().chain(&finding.involved.states).any(|name| is_unread(name))
    }

    /// The comparison still sees it, and reports it as `unknown` because an unreadable state may explain it.
    fn withhold(&self, finding: &Finding, id: &ResourceId) -> bool {
        self.at(id).any(|unknown| unknown.withheld.as_ref() == Some(&finding.id))
    }

    fn hide_in_azure(&self, finding: &Finding, id: &ResourceId) -> bool {
        let lineage = std::iter::once(id.clone()).chain(id.ancestors());
        let around: Vec<_> =
            lineage.flat_map(|id| self.at(&id)).filter(|unknown| unknown.reason != Reason::StateUnreadable).collect();
        let is_unclear = around.iter().any(|unknown| unknown.resource_type.is_none());
        let lost = |list: &str| around.iter().any(|unknown| unknown.resource_type.as_deref() == Some(list));
        let cluster_is_in = |names: &HashSet<String>| finding.cluster.as_ref().is_some_and(|name| names.contains(name));
        match (finding.kind, self.live.presence(id)) {
            (Kind::PendingReplacement, _) | (_, Presence::Gone) => false,
            (_, Presence::Unlisted) => true,
            (_, Presence::Unknown(_)) => is_unclear || (lost("other") && resources::family_of(id).is_generic()),
            (Kind::Missing, _) => false,
            // Clusters and groups decide who owns the rest.
            (Kind::Unmanaged | Kind::OrphanedNodeGroup | Kind::OrphanedLoadBalancer, _) => {
                is_unclear || lost(CLUSTER) || lost(RESOURCE_GROUP)
            }
            (Kind::OrphanedPublicIp | Kind::OrphanedFrontend, _) => {
                is_unclear || lost(CLUSTER) || lost(RESOURCE_GROUP) || cluster_is_in(&self.without_services)
            }
            (Kind::MissingRole, _) => is_unclear,
            // No state declares kubenet's route table: the cluster asks for it.
            (Kind::SubnetBinding, Presence::Present(subnet))
                if finding.declared.is_null() && finding.actual.is_null() =>
            {
                let is_unbound = subnet.setting("route_table_id").is_null();
                !subnet.detailed || (is_unbound && (lost(CLUSTER) || cluster_is_in(&self.unseen_clusters)))
            }
            (_, Presence::Present(resource)) => !resource.detailed,
            (_, Presence::Implied) => true,
        }
    }

    fn at(&self, id: &ResourceId) -> impl Iterator<Item = &'a Unknown> + use<'a, '_> {
        self.in_azure.get(id.key()).into_iter().flatten().copied()
    }
}
