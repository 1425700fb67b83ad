//! Which operations could have caused a finding?

use jiff::{SignedDuration, Timestamp};

use super::log::{Log, Verb};
use crate::model::id::ResourceId;
use crate::model::json::ArmBody;
use crate::report::context::Attribution;
use crate::report::{Finding, Kind};
use crate::resources;

/// A scan reads Azure some time before it ends, and two clocks never quite agree.
const MARGIN: SignedDuration = SignedDuration::from_mins(5);

pub struct Question {
    pub(super) id: String,
    pub(super) group: ResourceId,
    /// Nothing earlier can be the cause.
    pub(super) since: Option<Timestamp>,
    own: Vec<(ResourceId, Verb)>,
    /// A write to it may have changed a child inline. It counts only when there is no operation on the child.
    parent: Option<ResourceId>,
}

impl Question {
    /// `absent_at` is the last scan that did not report it. `None` for kinds that no one write explains.
    pub fn new(finding: &Finding, absent_at: Option<Timestamp>) -> Option<Self> {
        let id = finding.arm_id()?;
        let mut parent = resources::family_of(&id).nesting.as_ref().and_then(|_| id.parent());
        let own = match finding.kind {
            Kind::Missing => deletions(&id),
            Kind::OrphanedNodeGroup => deletions(&finding.actual.id_at("")?),
            Kind::ExtraNodePool => {
                parent = None;
                vec![(id, Verb::Write)]
            }
            Kind::Changed | Kind::SubnetBinding => {
                let children = finding.involved.children.iter();
                let mut own: Vec<_> =
                    children.flat_map(|child| [Verb::Write, Verb::Delete].map(|verb| (child.clone(), verb))).collect();
                let is_tag = finding.attribute.as_deref().is_some_and(|name| name.starts_with("tags."));
                own.extend(is_tag.then(|| (id.clone(), Verb::Tag)));
                own.push((id, Verb::Write));
                own
            }
            Kind::Unmanaged | Kind::OrphanedLoadBalancer | Kind::OrphanedPublicIp | Kind::OrphanedFrontend => {
                vec![(id, Verb::Write)]
            }
            _ => return None,
        };
        let since = absent_at.and_then(|at| at.checked_sub(MARGIN).ok());
        Some(Self { id: finding.id.clone(), group: own.first()?.0.group()?, since, own, parent })
    }

    pub(super) fn own<'a>(&'a self, log: &'a Log) -> Option<&'a Attribution> {
        self.latest(self.own.iter().flat_map(|(id, verb)| log.of(id, *verb)))
    }

    pub(super) fn answer(&self, log: &Log) -> Option<Attribution> {
        self.own(log).or_else(|| self.latest(log.of(self.parent.as_ref()?, Verb::Write))).cloned()
    }

    fn latest<'a>(&self, operations: impl Iterator<Item = &'a Attribution>) -> Option<&'a Attribution> {
        operations.filter(|by| Some(by.at) >= self.since).max_by_key(|by| by.at)
    }
}

/// It also goes with whatever contains it.
fn deletions(id: &ResourceId) -> Vec<(ResourceId, Verb)> {
    std::iter::once(id.clone()).chain(id.ancestors()).map(|id| (id, Verb::Delete)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::severity::Severity;

    #[test]
    fn a_write_to_a_child_fits_even_if_it_has_its_parent_s_name() {
        let cluster = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ContainerService/managedClusters/main";
        let pool = ResourceId::parse(&format!("{cluster}/agentPools/main")).unwrap();
        let mut finding = Finding::new(Kind::Changed, Severity::Info, cluster, "", "It says `other`.".to_owned());
        finding.involved.children.push(pool.clone());

        let question = Question::new(&finding, None).unwrap();
        let written = question.own.iter().filter(|(_, verb)| *verb == Verb::Write).map(|(id, _)| id.to_string());
        assert_eq!(written.collect::<Vec<_>>(), [pool.to_string(), cluster.to_owned()]);
    }
}
