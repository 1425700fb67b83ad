//! Reads role assignments: one list for each subscription, and more only for a cluster that seems to lack a role.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::snapshot::Memberships;
use super::{Item, Observer};
use crate::model::id::ResourceId;
use crate::model::observation::Observation;
use crate::model::problem::{Problem, Reason};
use crate::model::roles::{Access, Assignment, Need};
use crate::resources::{CLUSTER, PUBLIC_IP};

const API_VERSION: &str = "2022-04-01";
const ASSIGNMENTS: &str = "providers/Microsoft.Authorization/roleAssignments";

type Lists = Vec<(String, Result<Vec<Item>, Problem>)>;

pub async fn read(observer: &Observer<'_>, observation: &mut Observation) {
    let groups_with_addresses: BTreeSet<_> =
        observation.of_type(PUBLIC_IP).filter_map(|address| address.id.group_key()).collect();
    let mut needs = Vec::new();
    let mut subscriptions = BTreeSet::new();
    for cluster in observation
        .of_type(CLUSTER)
        .filter(|cluster| observer.snapshot.is_some() || observer.wanted.declared.contains(&cluster.id))
    {
        let Some(principal) = cluster.cluster().and_then(|facts| facts.principal.as_ref()) else { continue };
        needs.extend(observation.network_needs(cluster).into_iter().map(|need| (principal.clone(), need)));
        // Roles can also explain why an address beside the cluster is unused.
        if cluster.id.group_key().is_some_and(|group| groups_with_addresses.contains(group)) {
            subscriptions.extend(cluster.id.subscription().map(str::to_owned));
        }
    }
    subscriptions.extend(needs.iter().filter_map(|(_, need)| need.scope.subscription()).map(str::to_owned));

    let roles = &observation.roles;
    subscriptions
        .retain(|subscription| !roles.listed.contains(subscription) && !roles.problems.contains_key(subscription));
    take_in(list(observer, subscriptions).await, observation);
    let mut asked = BTreeSet::new();
    read_definitions(observer, observation, &needs, &mut asked).await;
    read_memberships(observer, observation, &needs).await;
    read_definitions(observer, observation, &needs, &mut asked).await;
}

/// A subscription's list holds assignments at, above and below it.
pub async fn list(observer: &Observer<'_>, subscriptions: BTreeSet<String>) -> Lists {
    let list = async |subscription| {
        let reply = observer.list(&format!("/subscriptions/{subscription}/{ASSIGNMENTS}"), API_VERSION, |_| true).await;
        (subscription, reply)
    };
    join_all(subscriptions.into_iter().map(list)).await
}

pub fn take_in(lists: Lists, observation: &mut Observation) {
    for (subscription, reply) in lists {
        match reply {
            Ok(items) => {
                items.into_iter().for_each(|item| item.add_to(observation));
                observation.roles.listed.insert(subscription);
            }
            Err(problem) => drop(observation.roles.problems.insert(subscription, problem)),
        }
    }
}

async fn read_definitions(
    observer: &Observer<'_>,
    observation: &mut Observation,
    needs: &[(String, Need)],
    asked: &mut BTreeSet<ResourceId>,
) {
    let mut unread = Vec::new();
    for (principal, need) in needs {
        if let Access::NeedsDefinitions(roles) = observation.roles.access(principal, need) {
            unread.extend(
                roles.into_iter().filter(|role| asked.insert((*role).clone())).map(|role| (role.clone(), &need.scope)),
            );
        }
    }
    let replies = join_all(unread.iter().map(|(role, _)| observer.get(role, API_VERSION))).await;
    for ((role, scope), reply) in unread.into_iter().zip(replies) {
        match reply.and_then(|found| {
            found.map_err(|_| Problem::new(Reason::NotFound, format!("role {} has no definition", role.name())))
        }) {
            Ok(item) => item.add_to(observation),
            Err(problem) => note(observation, scope, problem),
        }
    }
}

/// `assignedTo()` also gives what an identity holds through its groups, with no call to Microsoft Graph.
async fn read_memberships(observer: &Observer<'_>, observation: &mut Observation, needs: &[(String, Need)]) {
    let lacking = needs.iter().filter(|(principal, need)| observation.roles.access(principal, need) != Access::Granted);
    // The id goes inside a quoted OData string.
    let is_guid = |principal: &str| principal.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let questions: BTreeSet<_> =
        lacking.filter(|(principal, _)| is_guid(principal)).map(|(principal, need)| (principal, &need.scope)).collect();
    let replies = join_all(questions.iter().map(|(principal, scope)| async move {
        let filter = format!("assignedTo('{principal}')");
        observer
            .list_with(
                &format!("{scope}/{ASSIGNMENTS}"),
                &[("api-version", API_VERSION), ("$filter", &filter)],
                |body| body,
            )
            .await
    }))
    .await;
    for ((principal, scope), reply) in questions.into_iter().zip(replies) {
        match reply {
            Ok(value) => {
                observation.roles.add_effective(
                    principal.clone(),
                    scope.clone(),
                    value.iter().filter_map(Assignment::read).collect(),
                );
                observer.record(|snapshot| {
                    snapshot.assigned_to.push(Memberships { principal: principal.clone(), scope: scope.clone(), value })
                });
            }
            Err(problem) => note(observation, scope, problem),
        }
    }
}

fn note(observation: &mut Observation, scope: &ResourceId, problem: Problem) {
    observation.roles.problems.entry(scope.subscription().unwrap_or_default().to_owned()).or_insert(problem);
}
