//! One check for each subscription, cluster, node resource group and source of Services.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use tokio::time::Instant;

use super::remedy::{self, Remedy};
use super::{Check, Doctor, count};
use crate::advice::Command;
use crate::compare::Inputs;
use crate::config::{ApiAccess, ClusterAccess, ServiceSource};
use crate::deadline::within;
use crate::model::declared::Source;
use crate::model::id::ResourceId;
use crate::model::observation::{Observation, Presence};
use crate::model::problem::{Problem, Reason};
use crate::resources::{self, CLUSTER};

impl Doctor<'_> {
    pub(super) async fn estate(&self, inputs: &Inputs, deadline: Instant) -> Vec<Check> {
        let live = &inputs.live;
        let records = || inputs.sources.iter().flat_map(Source::records);
        let mut checks: Vec<_> = live.subscriptions.iter().map(|id| self.subscription(id, live)).collect();
        if checks.is_empty() && records().next().is_none() {
            let cause = "no state that was read mentions one, and --subscription is not given";
            checks.push(Check::failed("subscription", "none", cause, Vec::new()));
        }
        let clusters = records().filter(|record| record.family.is(CLUSTER) && live.watches(&record.id));
        let clusters: BTreeSet<_> = clusters.map(|record| &record.id).collect();
        let clusters = join_all(clusters.into_iter().map(|id| self.cluster(id, live, deadline))).await;
        checks.extend(clusters.into_iter().flatten());
        checks.extend(live.services.iter().map(|(cluster, services)| match services {
            Ok(services) => Check::passed("services", label(cluster), count(services.len(), "load balancer Service")),
            Err(problem) => Check::failed("services", label(cluster), problem, self.for_services(cluster, problem)),
        }));
        checks.extend(
            live.stray_services.iter().map(|(name, problem)| Check::failed("services", name, problem, Vec::new())),
        );
        checks.extend(live.unusable.iter().map(|(name, problem)| {
            if name.starts_with("/providers/Microsoft.Management/") {
                self.unread("scope", name, problem, name)
            } else {
                Check::failed("input", name, problem, Vec::new())
            }
        }));
        checks
    }

    fn subscription(&self, subscription: &str, live: &Observation) -> Check {
        let scope = format!("/subscriptions/{subscription}");
        let lists = live.gaps.iter().filter(|gap| gap.subscription == subscription).map(|gap| &gap.problem);
        let lists = lists.chain(live.roles.problems.get(subscription));
        if let Some(problem) = lists.min_by_key(|problem| problem.reason != Reason::Forbidden) {
            return self.unread("subscription", subscription, problem, &scope);
        }
        // ARM's lists leave out what the identity may not see. It shows when that is asked for by name.
        let mut groups = BTreeMap::new();
        for (id, problem) in live.unanswered.iter().filter(|(id, _)| id.subscription() == Some(subscription)) {
            groups.entry(id.group().unwrap_or_else(|| id.clone())).or_insert(problem);
        }
        if let Some(problem) = groups.values().next() {
            let cause = format!("{} cannot be read in full: {problem}", count(groups.len(), "resource group"));
            let mut remedies: Vec<_> =
                groups.iter().flat_map(|(group, problem)| self.for_arm(problem, &group.to_string())).collect();
            remedies.dedup();
            return Check::failed("subscription", subscription, cause, remedies);
        }
        let visible = ResourceId::of_subscription(subscription).map_or(0, |id| {
            live.descendants(&id).filter(|resource| resource.family.is(resources::RESOURCE_GROUP)).count()
        });
        Check::passed("subscription", subscription, format!("{} visible", count(visible, "resource group")))
    }

    async fn cluster(&self, id: &ResourceId, live: &Observation, deadline: Instant) -> Vec<Check> {
        let name = label(id);
        let group = id.group().unwrap_or_else(|| id.clone());
        vec![match live.presence(id) {
            Presence::Present(cluster) => {
                let mut checks = vec![Check::passed("cluster", name, "readable")];
                if let Some(group) = cluster.cluster().and_then(|facts| facts.node_group.as_ref()) {
                    checks.push(self.node_group(group, live, deadline).await);
                }
                return checks;
            }
            Presence::Implied => Check::passed("cluster", name, "it exists"),
            Presence::Gone => Check::passed("cluster", name, "it is deleted, which a scan reports"),
            Presence::Unlisted => Check::failed("cluster", name, "it needs its subscription", Vec::new()),
            Presence::Unknown(problem) => self.unread("cluster", name, &problem, &group.to_string()),
        }]
    }

    /// No state names it, so a scan does not ask for it by name, and a role on the cluster's group does not reach it.
    async fn node_group(&self, group: &ResourceId, live: &Observation, deadline: Instant) -> Check {
        if let Some(arm) = self.scanner.arm().filter(|_| live.get(group).is_none()) {
            let query = [("api-version", resources::family_of(group).api_version)];
            match within(deadline, arm.get(&group.to_string(), &query)).await {
                Ok(Some(_)) => {}
                Ok(None) => return Check::passed("node group", group.name(), "it does not exist"),
                Err(problem) => return self.unread("node group", group.name(), &problem, &group.to_string()),
            }
        }
        let visible = live.descendants(group).filter(|resource| resource.id.is_top_level()).count();
        Check::passed("node group", group.name(), format!("{} visible", count(visible, "resource")))
    }

    fn for_services(&self, cluster: &ResourceId, problem: &Problem) -> Vec<Remedy> {
        const ROLE: &str = "Azure Kubernetes Service RBAC Reader";
        let is_its = |access: &&ClusterAccess| {
            [cluster.key(), cluster.name()]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(access.cluster.trim_end_matches('/')))
        };
        let source = self.scanner.config.kubernetes.clusters.iter().rfind(is_its).map(|access| &access.source);
        let Some(ServiceSource::Api(access)) = source else { return Vec::new() };
        match (problem.reason, access, &self.principal) {
            (Reason::Forbidden, ApiAccess::Entra { .. }, Some(principal)) => vec![
                self.assignment(
                    format!("If the cluster uses Azure RBAC, give the identity {ROLE}."),
                    ROLE,
                    |command| command.flag("--scope", &cluster.to_string()),
                ),
                Remedy::run(
                    "With Kubernetes RBAC, bind it to a role that lists Services.",
                    Command::new("kubectl create clusterrole azdrift --verb=list --resource=services")
                        .then("&& kubectl create clusterrolebinding azdrift --clusterrole=azdrift")
                        .flag("--user", &principal.object_id),
                ),
            ],
            // The cluster's CA is not that of --ca-file.
            _ if problem.detail.contains("certificate") => Vec::new(),
            _ => remedy::for_transport(problem),
        }
    }
}

fn label(cluster: &ResourceId) -> String {
    format!("{}/{}", cluster.group().as_ref().map_or("", ResourceId::name), cluster.name())
}
