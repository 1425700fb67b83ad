//! What is in scope and serves nothing, or belongs to no one?

use super::draft::{Candidate, Draft};
use super::estate::Estate;
use super::ingress;
use super::usage::{Assessment, Assessor, Idle, Use, is_named_by_kubernetes};
use crate::model::live::{LiveResource, Provisioning};
use crate::model::observation::Presence;
use crate::model::problem::{Problem, Reason};
use crate::model::service::is_service_frontend;
use crate::model::severity::Severity;
use crate::report::{Hold, Kind, Owner, Ownership, Usage};
use crate::resources::{CLUSTER, LOAD_BALANCER, PUBLIC_IP};

pub fn check(estate: &Estate, draft: &mut Draft) -> Vec<Ownership> {
    node_groups(estate, draft);
    let assessor = Assessor::new(estate);
    let mut ownership = Vec::new();
    for resource in
        estate.live.resources.values().filter(|resource| resource.id.is_top_level() && estate.in_scope(&resource.id))
    {
        let assessment = match resource.family.arm_type {
            LOAD_BALANCER => assessor.balancer(resource),
            PUBLIC_IP => assessor.address(resource),
            _ => {
                unmanaged_other(estate, resource, draft);
                continue;
            }
        };
        match &assessment.verdict {
            Use::Unknown(problem) => draft.unknown(&resource.id, problem),
            Use::Idle(idle) => orphan(estate, resource, &assessment, *idle, draft),
            Use::Serving | Use::Unverified if !assessment.by_platform => {
                unmanaged(estate, resource, &assessment.chain.join(" "), draft)
            }
            Use::Serving if assessment.owner == Owner::Aks => aks_balancer(&assessor, resource, draft),
            Use::Serving | Use::Unverified => {}
        }
        ownership.push(describe(estate, resource, assessment));
    }
    ownership
}

fn describe(
    estate: &Estate,
    resource: &LiveResource,
    Assessment { mut owner, verdict, mut chain, .. }: Assessment,
) -> Ownership {
    if let Some(held) = estate.owner(&resource.id) {
        owner = Owner::Terraform;
        chain.insert(0, format!("Terraform holds it as {} in {}.", held.record.address, held.source.name));
    }
    let usage = match verdict {
        Use::Serving => Usage::InUse,
        Use::Unverified => Usage::Unverified,
        Use::Idle(_) => Usage::Orphaned,
        Use::Unknown(_) => Usage::Unknown,
    };
    Ownership { resource_id: resource.id.clone(), owner, usage, chain }
}

fn node_groups(estate: &Estate, draft: &mut Draft) {
    for (group, cluster) in estate.node_groups.iter().filter(|(group, _)| estate.in_scope(group)) {
        let is_seen = matches!(estate.live.presence(group), Presence::Present(_) | Presence::Implied);
        match estate.live.presence(cluster) {
            // It comes and goes with the cluster.
            Presence::Present(live) if matches!(live.provisioning, Provisioning::Busy(_)) => {}
            Presence::Present(_) if !is_seen && !estate.live.is_unlisted(group) => {
                let detail = format!(
                    "the node resource group of `{}` cannot be seen, so its load balancers and addresses were not checked",
                    cluster.name()
                );
                draft.unknown(group, &Problem::new(Reason::NotVisible, detail));
            }
            Presence::Gone if estate.group_manager(group) == Some(cluster) => {
                let evidence = format!(
                    "`{}` is the node resource group of the cluster `{}`, which is gone. What is left in it is still billed. Save any disk that you need, then delete the group.",
                    group.name(),
                    cluster.name()
                );
                draft.report(
                    Candidate::new(Kind::OrphanedNodeGroup, Severity::Warning, group, evidence)
                        .values((), cluster.to_string()),
                );
            }
            Presence::Unknown(problem) if is_seen && estate.owner(cluster).is_none() => {
                draft.unknown(
                    group,
                    &Problem::new(
                        problem.reason,
                        format!("its cluster `{}` could not be read: {problem}", cluster.name()),
                    ),
                );
            }
            _ => {}
        }
    }
}

fn orphan(estate: &Estate, resource: &LiveResource, assessment: &Assessment, idle: Idle, draft: &mut Draft) {
    // What a state holds may be idle on purpose. While one cannot be read, it may be the holder.
    // Kubernetes also tags addresses that it did not make, so only its name for one rules a state out.
    let may_be_held = |resource: &LiveResource| {
        estate.owner(&resource.id).is_some() || (estate.blind && !is_named_by_kubernetes(resource))
    };
    let by_platform = assessment.by_platform && estate.owner(&resource.id).is_none();
    let scaled_to_zero = |balancer: &LiveResource| {
        may_be_held(balancer) && balancer.load_balancer().is_some_and(|facts| facts.has_rules)
    };
    let (deliberate, note) = match idle {
        Idle::NoMembers => {
            (scaled_to_zero(resource), "It has rules, so its backends may be scaled to zero on purpose.")
        }
        Idle::OnIdleBalancer(balancer) => (scaled_to_zero(balancer), "Its backends may be scaled to zero on purpose."),
        Idle::Detached | Idle::NoRules => (may_be_held(resource), "It may be reserved on purpose."),
        Idle::ServiceGone => (false, ""),
    };
    let mut sentences = assessment.chain.clone();
    sentences.extend(
        resource
            .tag("k8s-azure-service")
            .filter(|name| !name.is_empty())
            .map(|name| format!("Kubernetes tagged it for the Service `{name}`.")),
    );
    sentences.extend(deliberate.then(|| note.to_owned()));
    if !by_platform {
        sentences.extend(ingress::why_unused(estate, resource, idle));
    } else if !deliberate {
        let fix = match idle {
            Idle::NoMembers | Idle::Detached => "It is still billed, so delete it.",
            _ => "It is still billed, and can be deleted only once its frontend is gone.",
        };
        sentences.push(fix.to_owned());
    }

    let kind = if resource.family.is(LOAD_BALANCER) { Kind::OrphanedLoadBalancer } else { Kind::OrphanedPublicIp };
    let severity = if deliberate { Severity::Info } else { Severity::Warning };
    let address = resource.public_ip().and_then(|facts| facts.address.as_deref());
    let candidate = Candidate::new(kind, severity, &resource.id, sentences.join(" "))
        .values((), address)
        .hold(assessment.by_platform.then_some(Hold::Churn));
    draft.report(estate.owner(&resource.id).into_iter().fold(candidate, Candidate::held_by));
}

fn aks_balancer(assessor: &Assessor, balancer: &LiveResource, draft: &mut Draft) {
    let Some(facts) = balancer.load_balancer() else { return };
    if facts.serves.is_none() {
        let evidence = format!("The load balancer `{}` has no members, and is still billed.", balancer.id.name());
        let idle = Candidate::new(Kind::OrphanedLoadBalancer, Severity::Info, &balancer.id, evidence);
        draft.expect(idle, "AKS keeps its load balancer while the cluster is stopped or has no nodes.");
    }
    // A public frontend is reported as its address.
    for frontend in
        facts.frontends.iter().filter(|frontend| frontend.public_address.is_none() && is_service_frontend(frontend))
    {
        let address = frontend.private_address.as_deref();
        if let Assessment { verdict: Use::Idle(_), chain, .. } = assessor.service_frontend(frontend, address) {
            let evidence = format!(
                "The private frontend `{}` is on the load balancer `{}`. {}",
                frontend.id.name(),
                balancer.id.name(),
                chain.join(" ")
            );
            draft.report(
                Candidate::new(Kind::OrphanedFrontend, Severity::Warning, &frontend.id, evidence)
                    .values((), address)
                    .hold(Some(Hold::Churn)),
            );
        }
    }
}

fn unmanaged_other(estate: &Estate, resource: &LiveResource, draft: &mut Draft) {
    let id = &resource.id;
    let is_watched_type = resource.family.is(CLUSTER)
        || estate.config.scope.unmanaged_types.iter().any(|pattern| pattern.matches(&id.arm_type()));
    if is_watched_type && estate.node_group_cluster(id).is_none() && estate.group_manager(id).is_none() {
        unmanaged(estate, resource, "", draft);
    }
}

fn unmanaged(estate: &Estate, resource: &LiveResource, chain: &str, draft: &mut Draft) {
    if estate.owner(&resource.id).is_none() {
        let evidence = format!(
            "The {} `{}` is in no state, and no platform owns it. {chain}",
            resource.family.noun,
            resource.id.name()
        );
        draft.report(
            Candidate::new(Kind::Unmanaged, Severity::Warning, &resource.id, evidence.trim_end())
                .values((), "present")
                .of_absence(),
        );
    }
}
