//! A first look at many subscriptions through Resource Graph. It lags, so it never proves that something is gone.

use std::collections::BTreeSet;

use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use tokio::time::Instant;

use super::{Item, Observer, roles};
use crate::azure::PARALLEL_QUERIES;
use crate::deadline::{halfway, within};
use crate::model::observation::Observation;
use crate::model::problem::{Problem, Reason};
use crate::resources::{self, FAMILIES, RESOURCE_GROUP};

/// Microsoft advises fewer than 300.
const SUBSCRIPTIONS_PER_QUERY: usize = 100;

impl Observer<'_> {
    pub async fn observe_through_graph(&self) -> Result<Observation, Problem> {
        let subscriptions: Vec<_> = self.wanted.subscriptions.iter().map(String::as_str).collect();
        let queries = self.queries();
        // Time must stay for ARM's own lists, in case this hangs.
        let deadline = halfway(self.deadline);
        let mut requests = Vec::new();
        for batch in subscriptions.chunks(SUBSCRIPTIONS_PER_QUERY) {
            requests.extend(queries.iter().map(|query| self.rows(batch, query, deadline)));
        }
        let mut observation =
            Observation { subscriptions: self.wanted.subscriptions.clone(), ..Observation::default() };
        let foreseen = roles::list(self, self.wanted.node_networks.clone()).map(Ok);
        let resources = async {
            let mut replies = stream::iter(requests).buffer_unordered(PARALLEL_QUERIES);
            while let Some(items) = replies.try_next().await? {
                items.into_iter().for_each(|item| item.add_to(&mut observation));
            }
            super::windows::read(self, &mut observation).await;
            Ok::<_, Problem>(())
        };
        let (assignments, ()) = futures::try_join!(foreseen, resources)?;
        roles::take_in(assignments, &mut observation);
        roles::read(self, &mut observation).await;
        Ok(observation)
    }

    async fn rows(&self, subscriptions: &[&str], query: &str, deadline: Instant) -> Result<Vec<Item>, Problem> {
        let rows = within(deadline, self.arm.query(subscriptions, query, |row| Item::read(&row).map(|(_, item)| item)))
            .await?;
        rows.into_iter().collect::<Option<_>>().ok_or_else(|| Problem::new(Reason::BadReply, "a row has no id"))
    }

    /// Without an order, pages may repeat and skip rows.
    fn queries(&self) -> Vec<String> {
        let listed = FAMILIES.iter().filter(|family| family.nesting.is_none() && !family.is(RESOURCE_GROUP));
        let families = quoted(listed.map(|family| family.arm_type.to_ascii_lowercase()));
        let declared = self.wanted.declared.iter().filter(|id| resources::family_of(id).is_generic());
        let others = quoted(declared.map(|id| id.arm_type()));
        let mut queries = vec![
            format!("resources | where type in~ ({families}) | project id, location, extendedLocation, zones, sku, kind, identity, tags, properties"),
            "resourcecontainers | where type in~ ('microsoft.resources/subscriptions/resourcegroups') | project id, managedBy, tags, properties".to_owned(),
        ];
        if self.wanted.other_types {
            queries.push(format!("resources | where type !in~ ({families}) | project id, tags"));
        } else if !others.is_empty() {
            queries.push(format!("resources | where type in~ ({others}) | project id, tags"));
        }
        queries.into_iter().map(|query| query + " | order by id asc").collect()
    }
}

/// A type from a state is text: one that could end the quotes is left out, and its resources are asked of ARM.
fn quoted(types: impl Iterator<Item = String>) -> String {
    let is_plain = |name: &String| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'/'));
    types
        .filter(is_plain)
        .collect::<BTreeSet<_>>()
        .iter()
        .map(|name| format!("'{name}'"))
        .collect::<Vec<_>>()
        .join(", ")
}
