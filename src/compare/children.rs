//! What has been added by hand to a resource that a state manages?

use serde_json::Value;

use super::draft::{Candidate, Draft};
use super::estate::{Estate, Held};
use crate::model::declared::Role;
use crate::model::json::ArmBody;
use crate::model::live::{LiveResource, Provisioning};
use crate::model::severity::Severity;
use crate::report::Kind;
use crate::resources::{AGENT_POOL, Nesting, SUBNET};

pub fn check(estate: &Estate, draft: &mut Draft) {
    // Most live children are those of AKS's load balancers, which no state owns, so this starts from the records.
    let parents = estate.records.values().filter_map(|held| held.iter().find(|held| held.is_current_owner()));
    let parents = parents.filter(|parent| parent.record.family.children().next().is_some());
    for &parent in parents.filter(|parent| estate.live.watches(&parent.record.id)) {
        children_of(estate, parent, draft);
    }
}

fn children_of(estate: &Estate, parent: Held, draft: &mut Draft) {
    for child in estate.live.descendants(&parent.record.id).filter(|child| estate.owner(&child.id).is_none()) {
        let is_its_own = child.id.parent().as_ref() == Some(&parent.record.id);
        let Some(nesting) = child.family.nesting.as_ref().filter(|_| is_its_own) else { continue };
        if child.family.is(AGENT_POOL) {
            extra_pool(estate, child, parent, draft);
        } else if estate.held(&child.id).iter().all(|held| held.record.role != Role::Overlay) {
            added_child(estate, child, nesting, parent, draft);
        }
    }
}

fn added_child(estate: &Estate, child: &LiveResource, nesting: &Nesting, parent: Held, draft: &mut Draft) {
    let family = child.family;
    let attribute = nesting
        .inline
        .block_of(child.id.name())
        .or(family.terraform_types.first().copied())
        .unwrap_or(family.collection());
    let evidence = format!("The {} `{}` is in Azure and in no state.", family.noun, child.id.name());
    let change = Candidate::of_field(Kind::Changed, Severity::Info, &parent.record.id, attribute, evidence);
    let change = change.values((), summary(child)).for_child(&child.id).held_by(parent).of_absence();
    if family.is(SUBNET) && is_for_gateway_addon(estate, child) {
        return draft.expect(change, "AKS makes this subnet for the Application Gateway add-on.");
    }
    draft.judge(&(nesting.added)(child), true, change);
}

/// Given a range in place of a subnet, the add-on makes one in the nodes' network.
fn is_for_gateway_addon(estate: &Estate, subnet: &LiveResource) -> bool {
    let ranges = subnet.setting("address_prefixes").list_at("");
    estate.clusters.iter().any(|cluster| {
        ranges.contains(cluster.setting("ingress_application_gateway.subnet_cidr"))
            && estate.live.own_subnets(cluster).iter().any(|own| own.parent() == subnet.id.parent())
    })
}

/// Its settings that are not at their defaults.
fn summary(live: &LiveResource) -> Value {
    let settings = live.family.fields.iter().enumerate().map(|(index, field)| (field, live.settings.get(index)));
    settings
        .filter(|(field, value)| !field.sensitive && !field.is_default(value))
        .map(|(field, value)| (field.name(), value.clone()))
        .collect()
}

fn extra_pool(estate: &Estate, pool: &LiveResource, cluster: Held, draft: &mut Draft) {
    let (name, cluster_id) = (pool.id.name(), &cluster.record.id);
    let nodes = pool.setting("node_count").as_u64().unwrap_or(0);
    let size = pool.setting("vm_size").as_str().map(|size| format!(" ({nodes} x {size})")).unwrap_or_default();
    let mut evidence =
        format!("The node pool `{name}`{size} is on the cluster `{}` and in no state.", cluster_id.name());
    if let Provisioning::Failed(state) | Provisioning::Busy(state) = &pool.provisioning {
        evidence += &format!(" Its provisioning state is {state}.");
    }
    let rotated = estate
        .held_within(cluster_id)
        .find(|held| held.record.rotation_name.as_ref().is_some_and(|temporary| temporary.eq_ignore_ascii_case(name)));
    evidence += &match rotated {
        Some(held) => format!(
            " It is the temporary_name_for_rotation of `{}`, left by a rotation that did not finish. Apply again to finish it, or delete the pool once `{0}` is healthy.",
            held.record.id.name()
        ),
        None => " Import it by its resource id, or delete it.".to_owned(),
    };
    let candidate = Candidate::new(Kind::ExtraNodePool, Severity::Warning, &pool.id, evidence)
        .values((), summary(pool))
        .from(cluster.source)
        .of_absence();

    let is_automatic = estate.live.get(cluster_id).and_then(LiveResource::cluster).is_some_and(|facts| facts.automatic);
    let declares_its_own = || {
        estate
            .held_within(cluster_id)
            .any(|held| held.record.family.is(AGENT_POOL) && matches!(held.record.role, Role::Inline { .. }))
    };
    if pool.pool().is_some_and(|facts| facts.made_by_aks || (facts.system && is_automatic && !declares_its_own())) {
        draft.expect(candidate, "AKS makes and manages this pool itself.");
    } else if rotated.is_some_and(|held| estate.is_applying(held.source)) {
        draft.expect(candidate, "An apply is rotating a pool through this one.");
    } else {
        draft.report(candidate);
    }
}
