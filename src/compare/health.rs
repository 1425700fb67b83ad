//! Which states, subscriptions and other inputs could not be read?

use super::draft::Draft;
use super::estate::Estate;
use crate::model::declared::{Content, Source};
use crate::model::observation::Presence;
use crate::model::problem::{Problem, Reason};
use crate::model::severity::Severity;
use crate::report::{Finding, Kind, SourceHealth, SourceStatus, SubscriptionHealth, Unknown};

pub fn sources(estate: &Estate, draft: &mut Draft) -> Vec<SourceHealth> {
    let mut health = Vec::new();
    for source in estate.sources {
        let (status, problem) = match &source.content {
            Content::Withdrawn(_, problem) if left_resources_behind(estate, source) => (
                SourceStatus::Emptied,
                Some(Problem::new(problem.reason, format!("{problem}, but resources that it held still exist"))),
            ),
            Content::Fresh(_) | Content::Withdrawn(..) => (SourceStatus::Ok, None),
            Content::Stale(_, problem) => (
                SourceStatus::Stale,
                Some(Problem::new(problem.reason, format!("{problem}; its last good copy is used"))),
            ),
            Content::Unreadable(problem) => (SourceStatus::Unreadable, Some(problem.clone())),
        };
        if let Some(problem) = problem {
            draft.add_unknown(Unknown::new(&source.name, &problem));
        }
        stale_lock(estate, source, draft);
        let (serial, locked_since) =
            (source.state().and_then(|state| state.serial), source.lock.as_ref().map(|lock| lock.since));
        health.push(SourceHealth { name: source.name.clone(), status, serial, locked_since });
    }
    health.sort_by(|a, b| a.name.cmp(&b.name));
    health
}

/// After a destroy, or a move to another state, nothing is left and nothing is wrong.
fn left_resources_behind(estate: &Estate, source: &Source) -> bool {
    let mut ids = source.records().iter().filter(|record| record.owns()).map(|record| &record.id);
    ids.any(|id| {
        estate.live.watches(id)
            && estate.current_owner(id).is_none()
            && !matches!(estate.live.presence(id), Presence::Gone)
    })
}

fn stale_lock(estate: &Estate, source: &Source, draft: &mut Draft) {
    let Some(lock) = source.lock.as_ref().filter(|_| !estate.is_applying(source)) else { return };
    let by = lock.who.as_ref().map(|who| format!(" by {who}")).unwrap_or_default();
    let evidence = format!(
        "The state has been locked{by} since {:.0}. If no run is in progress, release it with `terraform force-unlock`.",
        lock.since
    );
    let finding = Finding::new(Kind::StaleLock, Severity::Warning, &source.name, "", evidence);
    draft.report_as_is(Finding { source: Some(source.name.clone()), ..finding });
}

pub fn subscriptions(estate: &Estate, draft: &mut Draft) -> Vec<SubscriptionHealth> {
    let live = estate.live;
    for gap in &live.gaps {
        let resource_type = gap.arm_type.as_ref().map(|lost| if lost.is_empty() { "other" } else { lost }.to_owned());
        draft.add_unknown(Unknown {
            resource_type,
            ..Unknown::new(format!("/subscriptions/{}", gap.subscription), &gap.problem)
        });
    }
    for (name, problem) in &live.unusable {
        draft.add_unknown(Unknown::new(name, problem));
    }
    let unread = live.services.iter().filter_map(|(id, services)| Some((id.to_string(), services.as_ref().err()?)));
    for (cluster, problem) in unread.chain(live.stray_services.iter().map(|(name, problem)| (name.clone(), problem))) {
        let problem = Problem::new(
            problem.reason,
            format!("its Services could not be read, so its frontends are unverified: {problem}"),
        );
        draft.add_unknown(Unknown {
            resource_type: Some(crate::report::SERVICES.to_owned()),
            ..Unknown::new(cluster, &problem)
        });
    }
    // Checking nothing is not an all clear.
    if live.subscriptions.is_empty() && estate.records.is_empty() && !estate.blind {
        draft.add_unknown(Unknown::new(
            "states",
            &Problem::new(Reason::Empty, "no state holds an Azure resource that can be checked"),
        ));
    }
    let is_read = |id: &String| live.gaps.iter().all(|gap| gap.subscription != *id);
    live.subscriptions.iter().map(|id| SubscriptionHealth { id: id.clone(), read: is_read(id) }).collect()
}
