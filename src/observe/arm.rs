//! Lists each subscription, then asks by name for whatever should have been in a list and was not.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use futures::future::join_all;
use futures::stream::{FuturesUnordered, StreamExt};
use serde_json::Value;
use tokio::time::Instant;

use super::wanted::is_in;
use super::{Item, Snapshot, Wanted, roles};
use crate::azure::{Arm, Gone};
use crate::deadline::within;
use crate::model::facts::Facts;
use crate::model::id::ResourceId;
use crate::model::json::ArmBody;
use crate::model::observation::{Gap, Observation};
use crate::model::problem::{Problem, Reason};
use crate::resources::{self, CLUSTER, FAMILIES, Family, RESOURCE_GROUP};

pub struct Observer<'a> {
    pub(super) arm: &'a Arm,
    pub(super) wanted: &'a Wanted,
    pub(super) deadline: Instant,
    /// Set when the replies are to be saved.
    pub(super) snapshot: Option<Mutex<Snapshot>>,
}

impl<'a> Observer<'a> {
    pub fn new(arm: &'a Arm, wanted: &'a Wanted, deadline: Instant) -> Self {
        Self { arm, wanted, deadline, snapshot: None }
    }

    pub async fn snapshot(mut self) -> Snapshot {
        self.snapshot = Some(Mutex::default());
        let observation = self.observe().await;
        self.snapshot.unwrap_or_default().into_inner().unwrap_or_else(PoisonError::into_inner).finish(observation)
    }

    pub async fn observe(&self) -> Observation {
        let mut observation =
            Observation { subscriptions: self.wanted.subscriptions.clone(), ..Observation::default() };
        self.observe_into(&mut observation).await;
        observation
    }

    /// Replaces whatever is known of the wanted subscriptions' resources.
    pub async fn observe_into(&self, observation: &mut Observation) {
        observation.resources.retain(|id, _| !is_in(id, &self.wanted.subscriptions));
        let foreseen = roles::list(self, &self.wanted.node_networks - &observation.roles.listed);
        // None of this waits for the roles, so that a slow list of them hides no deletion.
        let resources = async {
            self.list_subscriptions(observation).await;
            self.confirm_absences(observation).await;
            super::windows::read(self, observation).await;
        };
        let (assignments, ()) = futures::join!(foreseen, resources);
        roles::take_in(assignments, observation);
        roles::read(self, observation).await;
    }

    async fn list_subscriptions(&self, observation: &mut Observation) {
        let generic = self.wanted.declared.iter().filter(|id| resources::family_of(id).is_generic());
        let generic = &Arc::new(generic.cloned().collect::<BTreeSet<_>>());
        let with_other_types: BTreeSet<_> = generic.iter().filter_map(ResourceId::subscription).collect();
        let mut lists = FuturesUnordered::new();
        for subscription in &self.wanted.subscriptions {
            let other = self.keeps_other_types() || with_other_types.contains(subscription.as_str());
            for family in FAMILIES.iter().filter(|family| family.nesting.is_none()).chain(other.then(resources::other))
            {
                lists.push(async move {
                    (subscription, family, self.list_family(subscription, family, generic.clone()).await)
                });
            }
        }
        let mut answered = BTreeSet::new();
        let mut lost: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        while let Some((subscription, family, result)) = lists.next().await {
            match result {
                Ok(items) => {
                    answered.insert(subscription);
                    items.into_iter().for_each(|item| item.add_to(observation));
                }
                Err(problem) => drop(lost.entry(subscription).or_default().insert(family.arm_type, problem)),
            }
        }
        for (subscription, problems) in lost {
            let reasons: BTreeSet<_> = problems.values().map(|problem| problem.reason).collect();
            let mut gaps = problems.into_iter().map(|(lost, problem)| Gap::new(subscription, Some(lost), problem));
            if answered.contains(subscription) || reasons.len() > 1 {
                observation.gaps.extend(gaps);
            } else {
                // One cause, such as a bad credential, took the whole subscription. It is told once.
                observation.gaps.extend(gaps.next().map(|gap| Gap { arm_type: None, ..gap }));
            }
        }
    }

    fn keeps_other_types(&self) -> bool {
        self.wanted.other_types || self.snapshot.is_some()
    }

    async fn list_family(
        &self,
        subscription: &str,
        family: &'static Family,
        declared_others: Arc<BTreeSet<ResourceId>>,
    ) -> Result<Vec<Item>, Problem> {
        let collection = match family.arm_type {
            RESOURCE_GROUP => "resourcegroups".to_owned(),
            _ if family.is_generic() => "resources".to_owned(),
            arm_type => format!("providers/{arm_type}"),
        };
        // The generic list repeats the other families, without their properties.
        let all_others = self.keeps_other_types();
        let keep = move |id: &ResourceId| {
            !family.is_generic()
                || declared_others.contains(id)
                || (all_others && resources::family_of(id).is_generic())
        };
        self.list(&format!("/subscriptions/{subscription}/{collection}"), family.api_version, keep).await
    }

    pub(super) async fn list(
        &self,
        path: &str,
        api_version: &str,
        keep: impl Fn(&ResourceId) -> bool + Send + Sync + 'static,
    ) -> Result<Vec<Item>, Problem> {
        let saves_bodies = self.snapshot.is_some();
        let read = move |body: Value| {
            let id = body.id_at("id").ok_or_else(|| Problem::new(Reason::BadReply, "a listed resource has no id"))?;
            Ok(keep(&id).then(|| (Item::new(id, &body), saves_bodies.then_some(body))))
        };
        let listed = self.list_with(path, &[("api-version", api_version)], read).await?;
        let listed: Vec<_> = listed.into_iter().collect::<Result<_, Problem>>()?;
        let (items, bodies): (Vec<_>, Vec<_>) = listed.into_iter().flatten().unzip();
        self.record(|snapshot| snapshot.value.extend(bodies.into_iter().flatten()));
        Ok(items)
    }

    pub(super) async fn list_with<T: Send + 'static>(
        &self,
        path: &str,
        query: &[(&str, &str)],
        map: impl Fn(Value) -> T + Send + Sync + 'static,
    ) -> Result<Vec<T>, Problem> {
        within(self.deadline, self.arm.list(path, query, map)).await
    }

    pub(super) async fn get(&self, id: &ResourceId, api_version: &str) -> Result<Result<Item, Gone>, Problem> {
        let body = match within(self.deadline, self.arm.find(&id.to_string(), &[("api-version", api_version)])).await? {
            Ok(body) => body,
            Err(gone) => return Ok(Err(gone)),
        };
        let (_, item) = Item::read(&body).ok_or_else(|| Problem::new(Reason::BadReply, "the reply has no id"))?;
        self.record(|snapshot| snapshot.value.push(body));
        Ok(Ok(item))
    }

    pub(super) fn record(&self, write: impl FnOnce(&mut Snapshot)) {
        if let Some(snapshot) = &self.snapshot {
            write(&mut snapshot.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }

    /// ARM leaves out of a list what the caller may not see and still answers 200, so only a 404 proves absence.
    /// It goes from groups down to children, so that one deleted group costs one request.
    async fn confirm_absences(&self, observation: &mut Observation) {
        let managers = observation.resources.values().filter_map(|group| match &group.facts {
            Facts::Group { managed_by: Some(manager) } if resources::family_of(manager).is(CLUSTER) => {
                Some(manager.clone())
            }
            _ => None,
        });
        let absent = self.wanted.declared.iter().cloned().chain(managers).filter(|id| observation.get(id).is_none());
        let mut by_depth: BTreeMap<usize, BTreeSet<ResourceId>> = BTreeMap::new();
        for id in absent.flat_map(|id| id.ancestors().chain([id])).filter(|id| id.group_key().is_some()) {
            by_depth.entry(id.ancestors().count()).or_default().insert(id);
        }
        for mut ids in by_depth.into_values() {
            ids.retain(|id| is_worth_asking(id, observation));
            let versions = self.api_versions(&ids).await;
            let answers =
                join_all(ids.iter().map(|id| async { self.get(id, &api_version(id, &versions)?).await })).await;
            for (id, answer) in ids.into_iter().zip(answers) {
                match answer {
                    Ok(Ok(item)) => item.add_to(observation),
                    // Even if the group itself could not be read, its loss is one finding and not one a resource.
                    Ok(Err(Gone::Group)) => observation.gone.extend(id.group().into_iter().chain([id])),
                    Ok(Err(Gone::Resource)) => drop(observation.gone.insert(id)),
                    Err(problem) => drop(observation.unanswered.insert(id, problem)),
                }
            }
        }
    }

    /// A GET needs an API version of its type. For types without a family, their provider names them.
    async fn api_versions(&self, ids: &BTreeSet<ResourceId>) -> Providers {
        let paths: BTreeSet<_> =
            ids.iter().filter(|id| resources::family_of(id).is_generic()).map(provider_path).collect();
        let query = [("api-version", resources::other().api_version)];
        let replies = join_all(paths.iter().map(|path| within(self.deadline, self.arm.get(path, &query)))).await;
        paths.into_iter().zip(replies).collect()
    }
}

type Providers = BTreeMap<String, Result<Option<Value>, Problem>>;

fn is_worth_asking(id: &ResourceId, observation: &Observation) -> bool {
    if observation.get(id).is_some()
        || observation.is_unlisted(id)
        || id.ancestors().any(|ancestor| observation.gone.contains(&ancestor))
    {
        return false;
    }
    let has_parent = || id.parent().is_some_and(|parent| observation.get(&parent).is_some());
    resources::family_of(id).nesting.as_ref().is_none_or(|nesting| nesting.addressable && has_parent())
}

fn provider_path(id: &ResourceId) -> String {
    let arm_type = id.arm_type();
    format!(
        "/subscriptions/{}/providers/{}",
        id.subscription().unwrap_or_default(),
        arm_type.split('/').next().unwrap_or_default()
    )
}

fn api_version(id: &ResourceId, providers: &Providers) -> Result<String, Problem> {
    let family = resources::family_of(id);
    if !family.is_generic() {
        return Ok(family.api_version.to_owned());
    }
    let provider = providers.get(&provider_path(id)).map_or(Ok(&None), Result::as_ref).map_err(Clone::clone)?;
    let arm_type = id.arm_type();
    let name = arm_type.split_once('/').map_or("", |(_, name)| name);
    let types = provider.iter().flat_map(|provider| provider.list_at("resourceTypes"));
    let versions =
        types.filter(|entry| entry.says("resourceType", name)).flat_map(|entry| entry.list_at("apiVersions"));
    let newest = versions.filter_map(Value::as_str).max_by_key(|version| (!version.contains("preview"), *version));
    newest.map(str::to_owned).ok_or_else(|| {
        Problem::new(Reason::NotVisible, "it is not in Azure's list, and its provider names no API version to ask with")
    })
}
