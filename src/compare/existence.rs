//! Does what the states hold exist, in working order, and in one state only?

use std::collections::BTreeSet;

use super::draft::{Candidate, Draft};
use super::estate::{Estate, Held};
use crate::model::declared::{Role, Source, Status};
use crate::model::id::ResourceId;
use crate::model::live::{LiveResource, Provisioning};
use crate::model::observation::{Presence, no_detail};
use crate::model::severity::Severity;
use crate::report::{Coverage, Kind};
use crate::resources::{MAINTENANCE_WINDOW, RESOURCE_GROUP};

pub fn check(estate: &Estate, draft: &mut Draft) -> Coverage {
    let mut coverage = Coverage::default();
    let shard = estate.config.scope.shard;
    let states = estate.sources.iter().filter_map(Source::state).filter(|_| shard.reports(None));
    for (kind, count) in states.flat_map(|state| &state.unchecked) {
        coverage.not_checked += count;
        *coverage.not_checked_types.entry(kind.clone()).or_default() += count;
    }
    for (id, all) in estate.records.iter().filter(|(id, _)| shard.reports(id.subscription())) {
        let current: Vec<_> = all.iter().copied().filter(Held::is_current).collect();
        let Some(first) = current.first() else { continue };
        let family = first.record.family;
        let in_depth = !family.is_generic() && !family.is(RESOURCE_GROUP);
        let count = match estate.live.watches(id).then(|| estate.live.presence(id)) {
            None | Some(Presence::Unlisted) => &mut coverage.not_checked,
            Some(Presence::Unknown(problem)) => {
                // A parent that could not be seen speaks for its children.
                let parent_speaks = family.nesting.is_some()
                    && id.parent().is_some_and(|parent| {
                        estate.current_owner(&parent).is_some()
                            && estate.live.get(&parent).is_none_or(|parent| !parent.detailed)
                    });
                if !parent_speaks {
                    let cluster = family.is(MAINTENANCE_WINDOW).then(|| id.top_level());
                    draft.unknown(cluster.as_ref().unwrap_or(id), &problem);
                }
                &mut coverage.not_checked
            }
            Some(Presence::Gone) => {
                missing(estate, &current, draft);
                if in_depth { &mut coverage.compared } else { &mut coverage.existence_only }
            }
            Some(Presence::Present(live)) if live.detailed => {
                failed(estate, live, draft);
                double_ownership(live, &current, draft);
                if in_depth { &mut coverage.compared } else { &mut coverage.existence_only }
            }
            Some(Presence::Present(_) | Presence::Implied) => {
                if in_depth {
                    draft.unknown(id, &no_detail());
                }
                &mut coverage.existence_only
            }
        };
        *count += current.iter().filter(|held| !matches!(held.record.role, Role::Inline { .. })).count();
    }
    coverage
}

/// How a fault of a resource relates to the same fault in something that contains it.
enum Cause {
    Itself,
    /// It follows from a finding on a parent.
    ManagedParent,
    /// It would, if an unreadable state holds that parent.
    OtherParent,
}

fn cause(estate: &Estate, id: &ResourceId, has_fault: impl Fn(&ResourceId) -> bool) -> Cause {
    let faulty: Vec<_> = id.ancestors().filter(|parent| parent.group_key().is_some() && has_fault(parent)).collect();
    match faulty.as_slice() {
        [] => Cause::Itself,
        _ if faulty.iter().any(|parent| estate.current_owner(parent).is_some()) => Cause::ManagedParent,
        _ => Cause::OtherParent,
    }
}

fn missing(estate: &Estate, current: &[Held], draft: &mut Draft) {
    let Some(held) = current.iter().find(|held| held.record.role != Role::Overlay).copied() else { return };
    let (id, family) = (&held.record.id, held.record.family);
    let doubtful = match cause(estate, id, |parent| matches!(estate.live.presence(parent), Presence::Gone)) {
        Cause::ManagedParent => return,
        Cause::OtherParent => true,
        Cause::Itself => held.is_maybe_mirror(),
    };
    let mut evidence = format!("The {} `{}` is in state and gone from Azure.", family.noun, id.name());

    if let (Role::Inline { block, .. }, Some(parent)) = (&held.record.role, id.parent())
        && family.nesting.as_ref().is_some_and(|nesting| !nesting.stands_alone)
    {
        let change = Candidate::of_field(Kind::Changed, Severity::Warning, &parent, block, evidence);
        return draft.report_unless_blind(doubtful, change.values("present", ()).for_child(id).held_by(held));
    }

    let inside: BTreeSet<_> =
        estate.held_within(id).filter(|held| held.record.role == Role::Owner).map(|held| &held.record.id).collect();
    if !inside.is_empty() {
        let others = if inside.len() == 1 { "resource" } else { "resources" };
        evidence += &format!(" {} more {others} in state went with it.", inside.len());
    }
    // Neither of these is sure enough to wake anyone.
    let severity = if held.record.status == Status::Tainted {
        evidence += " It is tainted, so it may never have been created.";
        Severity::Warning
    } else if held.is_maybe_mirror() {
        evidence += " Only its parent's record holds it, which may be a copy that a refresh left behind.";
        Severity::Warning
    } else {
        Severity::Critical
    };
    draft.report_unless_blind(
        doubtful,
        Candidate::new(Kind::Missing, severity, id, evidence).values("present", ()).held_by(held),
    );
}

fn failed(estate: &Estate, live: &LiveResource, draft: &mut Draft) {
    let (Provisioning::Failed(state), Some(held)) = (&live.provisioning, estate.current_owner(&live.id)) else {
        return;
    };
    let has_failed =
        |id: &ResourceId| estate.live.get(id).is_some_and(|live| matches!(live.provisioning, Provisioning::Failed(_)));
    let doubtful = match cause(estate, &live.id, has_failed) {
        Cause::ManagedParent => return,
        Cause::OtherParent => true,
        Cause::Itself => held.is_maybe_mirror(),
    };
    let evidence = format!(
        "The last operation on the {} `{}` ended as {state}. Remove the cause that its Activity Log gives, such as a quota, and repeat the operation.",
        live.family.noun,
        live.id.name()
    );
    draft.report_unless_blind(
        doubtful,
        Candidate::new(Kind::Failed, Severity::Warning, &live.id, evidence).values("Succeeded", &**state).held_by(held),
    );
}

fn double_ownership(live: &LiveResource, current: &[Held], draft: &mut Draft) {
    let mut owners: Vec<_> = current.iter().filter(|held| held.record.role == Role::Owner).collect();
    owners.dedup_by_key(|held| &held.source.name);
    let [first, _, ..] = owners.as_slice() else { return };
    let places: Vec<_> = owners.iter().map(|held| format!("{} in {}", held.record.address, held.source.name)).collect();
    let evidence = format!(
        "{} states each own the {} `{}`, so each apply can undo the other's: {}. Keep one, and drop the rest with a `removed` block or `terraform state rm`.",
        owners.len(),
        live.family.noun,
        live.id.name(),
        places.join(", ")
    );
    draft.report(
        Candidate::new(Kind::DoubleOwnership, Severity::Warning, &live.id, evidence)
            .values(places, ())
            .owned_by(owners.iter().map(|held| held.source.name.clone()).collect())
            .held_by(**first),
    );
}
