//! Who owns a resource, of whatever type.

use crate::compare::Inputs;
use crate::model::declared::{Content, Record, Source};
use crate::model::facts::Facts;
use crate::model::id::ResourceId;
use crate::model::observation::Presence;
use crate::report::{Owner, Report, Usage};
use crate::resources::{CLUSTER, Verdict, family_of};

/// The owner, if it can be told, and the evidence. `report` must have had the resource in its scope.
pub fn owner(id: &ResourceId, inputs: &Inputs, report: &Report) -> (Option<Owner>, Vec<String>) {
    let mut chain: Vec<_> = records(id, inputs)
        .map(|(record, source)| {
            let verb = if record.owns() { "holds it as" } else { "sets part of it through" };
            format!("Terraform {verb} {} in {}.", record.address, source.name)
        })
        .collect();
    let is_held = records(id, inputs).any(|(record, _)| record.owns());
    let presence = inputs.live.presence(id);
    let unseen = match &presence {
        Presence::Present(_) | Presence::Implied | Presence::Gone => None,
        Presence::Unlisted => Some("Azure's list of such resources could not be read.".to_owned()),
        Presence::Unknown(problem) => Some(format!("It could not be seen in Azure: {problem}.")),
    };
    if matches!(presence, Presence::Gone) {
        chain.push("It does not exist in Azure.".to_owned());
        return (Some(if is_held { Owner::Terraform } else { Owner::Nobody }), chain);
    }
    chain.extend(unseen.clone());

    let entry = report.ownership.iter().find(|entry| entry.resource_id == *id);
    for link in entry.iter().flat_map(|entry| &entry.chain) {
        if !chain.contains(link) {
            chain.push(link.clone());
        }
    }
    let platform = platform(id, inputs);
    chain.extend(platform.iter().map(|(_, link)| link.clone()));
    let owner = match entry {
        _ if is_held => return (Some(Owner::Terraform), chain),
        Some(entry) if entry.usage == Usage::Unknown => return (None, chain),
        Some(entry) => entry.owner,
        None => platform.map_or(Owner::Nobody, |(owner, _)| owner),
    };
    if owner != Owner::Nobody {
        return (Some(owner), chain);
    }

    chain.push("No state that was read holds it.".to_owned());
    chain.extend(id.parent().filter(|_| !id.is_top_level()).and_then(|parent| {
        let (record, source) = records(&parent, inputs).find(|(record, _)| record.owns())?;
        Some(format!("It is part of {} in {}, which does not declare it.", record.address, source.name))
    }));
    let doubts = doubts(id, inputs);
    let is_sure = doubts.is_empty() && unseen.is_none();
    chain.extend(doubts);
    (is_sure.then_some(Owner::Nobody), chain)
}

fn records<'a>(id: &ResourceId, inputs: &'a Inputs) -> impl Iterator<Item = (&'a Record, &'a Source)> + use<'a> {
    let id = id.clone();
    let all = inputs.sources.iter().flat_map(|source| source.records().iter().map(move |record| (record, source)));
    all.filter(move |(record, _)| record.id == id)
}

fn platform(id: &ResourceId, inputs: &Inputs) -> Option<(Owner, String)> {
    let (live, group) = (&inputs.live, id.group()?);
    let has_group = |node_group: &Option<ResourceId>| node_group.as_ref() == Some(&group);
    if let Some(cluster) =
        live.of_type(CLUSTER).find(|one| one.cluster().is_some_and(|facts| has_group(&facts.node_group)))
    {
        let link = format!("`{}` is the node resource group of the cluster `{}`.", group.name(), cluster.id.name());
        return Some((Owner::Aks, link));
    }
    if let Some(Facts::Group { managed_by: Some(manager) }) = live.get(&group).map(|group| &group.facts) {
        let (owner, end) = match live.presence(manager) {
            Presence::Gone => (Owner::Nobody, ", which is gone"),
            _ if family_of(manager).is(CLUSTER) => (Owner::Aks, ""),
            _ => (Owner::Other, ""),
        };
        return Some((owner, format!("The resource group `{}` is managed by {manager}{end}.", group.name())));
    }
    let resource = live.get(id)?;
    if resource.pool().is_some_and(|pool| pool.made_by_aks) {
        return Some((Owner::Aks, "AKS makes and manages this pool itself.".to_owned()));
    }
    match (resource.family.nesting.as_ref()?.added)(resource) {
        Verdict::Same => Some((Owner::Other, "Azure or Kubernetes adds this on its own.".to_owned())),
        Verdict::Expected(reason) => Some((Owner::Other, reason.to_owned())),
        Verdict::Drift(..) => None,
    }
}

/// Why it may have an owner after all.
fn doubts(id: &ResourceId, inputs: &Inputs) -> Vec<String> {
    let unread = inputs.sources.iter().filter_map(|source| match &source.content {
        Content::Unreadable(problem) | Content::Stale(_, problem) => {
            Some(format!("The state {} could not be read, and may hold it: {problem}.", source.name))
        }
        Content::Fresh(_) | Content::Withdrawn(..) => None,
    });
    let mut doubts: Vec<_> = unread.collect();
    let has_unchecked = inputs.sources.iter().filter_map(Source::state).any(|state| !state.unchecked.is_empty());
    if has_unchecked && family_of(id).is_generic() && !id.is_top_level() {
        doubts.push("The states have resources of types that azdrift does not check, and it may be one.".to_owned());
    }
    if id.group().is_some_and(|group| inputs.live.is_unlisted(&group)) {
        doubts.push("Its resource group could not be read, and a service may manage that.".to_owned());
    }
    doubts
}
