//! Maintenance windows, which no list of a subscription holds. They cost a request for each cluster that declares one.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::{Observer, Wanted};
use crate::model::id::ResourceId;
use crate::model::observation::Observation;
use crate::model::problem::{Problem, Reason};
use crate::resources::{self, MAINTENANCE_WINDOW};

pub async fn read(observer: &Observer<'_>, observation: &mut Observation) {
    let lists = unseen(observer.wanted, observation).into_iter().map(|(cluster, windows)| async move {
        let family = resources::family_of(windows.first()?);
        let path = format!("{cluster}/{}", family.collection());
        Some((observer.list(&path, family.api_version, |_| true).await, windows))
    });
    for (listed, windows) in join_all(lists).await.into_iter().flatten() {
        match listed {
            Ok(items) => {
                items.into_iter().for_each(|item| item.add_to(observation));
                let absent = windows.into_iter().filter(|id| !observation.resources.contains_key(*id));
                observation.gone.extend(absent.cloned());
            }
            Err(problem) => observation.unanswered.extend(windows.into_iter().map(|id| (id.clone(), problem.clone()))),
        }
    }
}

/// Files with no window in a subscription were not meant to hold any, and say nothing of the declared ones.
pub fn settle_absent_from_files(wanted: &Wanted, observation: &mut Observation) {
    let with_windows: BTreeSet<_> =
        observation.of_type(MAINTENANCE_WINDOW).filter_map(|live| live.id.subscription()).map(str::to_owned).collect();
    for id in unseen(wanted, observation).into_values().flatten() {
        let Some(subscription) = id.subscription().filter(|own| with_windows.contains(*own)) else { continue };
        if observation.complete.contains(subscription) {
            observation.gone.insert(id.clone());
        } else if !observation.gone.contains(id) {
            let detail = "the snapshot was taken with states that did not declare this maintenance window";
            observation.unanswered.entry(id.clone()).or_insert_with(|| Problem::new(Reason::NotVisible, detail));
        }
    }
}

/// The declared windows that have not been seen, by cluster, for the clusters that have.
fn unseen<'a>(wanted: &'a Wanted, observation: &Observation) -> BTreeMap<ResourceId, Vec<&'a ResourceId>> {
    let mut by_cluster: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let absent = wanted.declared.iter().filter(|id| observation.get(id).is_none());
    for id in absent.filter(|id| resources::family_of(id).is(MAINTENANCE_WINDOW)) {
        if let Some(cluster) = observation.get(&id.top_level()) {
            by_cluster.entry(cluster.id.clone()).or_default().push(id);
        }
    }
    by_cluster
}
