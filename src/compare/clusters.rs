//! Traps in a managed cluster that no comparison with state can show.

use std::collections::BTreeMap;

use super::draft::{Candidate, Draft};
use super::estate::{Estate, Held};
use crate::model::facts::Cluster;
use crate::model::id::ResourceId;
use crate::model::live::LiveResource;
use crate::model::observation::Presence;
use crate::model::problem::{Problem, Reason};
use crate::model::roles::{Access, Need};
use crate::model::severity::Severity;
use crate::report::Kind;

pub fn check(estate: &Estate, draft: &mut Draft) {
    for (cluster, held) in estate.managed_clusters() {
        let Some(facts) = cluster.cluster() else { continue };
        autoscaler_conflict(estate, cluster, facts, held, draft);
        kubenet_routes(estate, cluster, facts, held, draft);
        missing_role(estate, cluster, facts, held, draft);
    }
}

fn autoscaler_conflict(estate: &Estate, cluster: &LiveResource, facts: &Cluster, held: Held, draft: &mut Draft) {
    let autoscaled = estate
        .live
        .descendants(&cluster.id)
        .filter(|pool| pool.pool().is_some_and(|pool| pool.autoscaled && !pool.made_by_aks));
    let names: Vec<_> = autoscaled.map(|pool| pool.id.name()).collect();
    if facts.auto_provisioning && !names.is_empty() {
        let evidence = format!(
            "Node auto-provisioning is on while the cluster autoscaler still scales `{}`, so both answer the same pending pods. \
             That is meant only as a step in a migration: finish it by turning autoscaling off on these pools.",
            names.join("`, `")
        );
        draft.report(
            Candidate::new(Kind::AutoscalerConflict, Severity::Info, &cluster.id, evidence)
                .values((), names)
                .held_by(held),
        );
    }
}

/// Kubenet routes pod traffic through a route table, which AKS attaches itself and no state records.
fn kubenet_routes(estate: &Estate, cluster: &LiveResource, facts: &Cluster, held: Held, draft: &mut Draft) {
    if !facts.kubenet {
        return;
    }
    let pools = estate.live.descendants(&cluster.id).filter_map(LiveResource::pool);
    for id in pools.filter_map(|pool| pool.node_subnet.as_ref()) {
        match estate.live.presence(id) {
            Presence::Present(subnet) if subnet.detailed && subnet.setting("route_table_id").is_null() => {
                let evidence = format!(
                    "The subnet `{}` holds nodes of the kubenet cluster `{}` and has no route table, so pods on different nodes cannot reach each other. \
                     Attach the cluster's route table again (AKS keeps its own in the node resource group), and declare the association so that a redeployment keeps it.",
                    id.name(),
                    cluster.id.name()
                );
                let lost = Candidate::of_field(
                    Kind::SubnetBinding,
                    Severity::Critical,
                    &subnet.id,
                    "route_table_id",
                    evidence,
                );
                // No record claims this binding, so no record's `ignore_changes` may mute it.
                draft.report(lost.from(held.source));
            }
            Presence::Unknown(problem) => draft.unknown(id, &problem),
            _ => {}
        }
    }
}

fn missing_role(estate: &Estate, cluster: &LiveResource, facts: &Cluster, held: Held, draft: &mut Draft) {
    let (Some(principal), roles) = (&facts.principal, &estate.live.roles) else { return };
    let mut lacking: Vec<Need> = Vec::new();
    for need in estate.live.network_needs(cluster) {
        let subscription = need.scope.subscription().unwrap_or_default();
        let problem = match (roles.access(principal, &need), roles.problems.get(subscription)) {
            (Access::Granted, _) => continue,
            (Access::Denied, _) => {
                lacking.push(need);
                continue;
            }
            (_, Some(problem)) => problem.clone(),
            // Live files without any role are an optional source that was not given.
            (_, None) if !roles.listed.contains(subscription) => continue,
            (_, None) => Problem::new(
                Reason::NotVisible,
                "it depends on a role's definition or on group membership, which the live files do not hold",
            ),
        };
        return draft.unknown(
            &cluster.id,
            &Problem::new(problem.reason, format!("cannot tell whether its identity may use its network: {problem}")),
        );
    }
    if lacking.is_empty() {
        return;
    }

    let mut by_scope: BTreeMap<&ResourceId, Vec<&str>> = BTreeMap::new();
    for need in &lacking {
        by_scope.entry(&need.scope).or_default().push(need.action);
    }
    let wants: Vec<_> =
        by_scope.iter().map(|(scope, actions)| format!("{} on `{}`", actions.join(" and "), scope.name())).collect();
    let mut evidence = format!(
        "The cluster's identity ({principal}) lacks {}, so it cannot add nodes or internal load balancers there.",
        wants.join(", and ")
    );
    if facts
        .kubelet_principal
        .as_ref()
        .is_some_and(|kubelet| lacking.iter().any(|need| roles.access(kubelet, need) == Access::Granted))
    {
        evidence += " The role was given to the kubelet identity instead of the cluster's.";
    }
    let place =
        if facts.auto_provisioning { "virtual network, which node auto-provisioning asks for" } else { "subnet" };
    evidence += &format!(" Give the cluster's identity Network Contributor on the {place}.");
    let needed: serde_json::Value = by_scope.into_iter().map(|(scope, actions)| (scope.to_string(), actions)).collect();
    draft.report(
        Candidate::new(Kind::MissingRole, Severity::Warning, &cluster.id, evidence).values(needed, ()).held_by(held),
    );
}
