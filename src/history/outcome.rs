//! Why is a finding no longer reported?

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::absorbed::{self, Owners};
use super::blind_spots::BlindSpots;
use crate::compare::Inputs;
use crate::config::Config;
use crate::model::declared::Source;
use crate::model::id::ResourceId;
use crate::model::live::Provisioning;
use crate::report::context::Transition;
use crate::report::{Finding, Kind, Report, Usage};

pub enum Outcome {
    Unchecked,
    /// With the reason, unless it was simply put right.
    Closed(Transition, Option<String>),
}

const RESOLVED: Outcome = Outcome::Closed(Transition::Resolved, None);

pub struct Judge<'a> {
    report: &'a Report,
    inputs: &'a Inputs,
    config: &'a Config,
    blind_spots: BlindSpots<'a>,
    ignored: HashMap<&'a str, &'a Finding>,
    expected: HashMap<&'a str, &'a Finding>,
    unverified: HashSet<&'a ResourceId>,
    /// The names of the clusters whose Services are configured, in lower case.
    with_services: HashSet<String>,
    owners: OnceCell<Owners<'a>>,
}

impl<'a> Judge<'a> {
    pub fn new(report: &'a Report, inputs: &'a Inputs, config: &'a Config) -> Self {
        let by_id = |list: &'a [Finding]| list.iter().map(|finding| (finding.id.as_str(), finding)).collect();
        let unverified = report.ownership.iter().filter(|owned| owned.usage == Usage::Unverified);
        Self {
            report,
            inputs,
            config,
            blind_spots: BlindSpots::new(report, &inputs.live),
            ignored: by_id(&report.ignored),
            expected: by_id(&report.expected),
            unverified: unverified.map(|owned| &owned.resource_id).collect(),
            with_services: inputs.live.services.keys().map(|cluster| cluster.name().to_lowercase()).collect(),
            owners: OnceCell::new(),
        }
    }

    pub fn outcome(&self, finding: &Finding) -> Outcome {
        // Children share an id, so what Azure added may be expected while what a person added has gone.
        let expected = self.expected.get(&*finding.id).filter(|now| now.actual == finding.actual);
        if let Some(now) = self.ignored.get(&*finding.id).or(expected) {
            return Outcome::Closed(Transition::Muted, now.reason.clone());
        }
        if self.blind_spots.hide(finding) {
            return Outcome::Unchecked;
        }
        if finding.kind == Kind::PendingReplacement {
            let is_given = self.config.plans.iter().any(|plan| Some(plan.display().to_string()) == finding.source);
            return if is_given { RESOLVED } else { muted("Its plan is no longer given.") };
        }
        let Some(id) = finding.arm_id() else { return RESOLVED };
        if self.has_left_scope(finding, &id) {
            return if self.blind_spots.lacks_a_state() { Outcome::Unchecked } else { muted("It left the scope.") };
        }
        self.compare(finding, &id)
    }

    fn has_left_scope(&self, finding: &Finding, id: &ResourceId) -> bool {
        let live = &self.inputs.live;
        let is_searched = || id.group_key().is_some_and(|group| self.report.groups.contains(group));
        let has_lost_state = |source| !self.blind_spots.has_source(source) && !self.owners().contains_key(id);
        let is_about_a_record = !is_found_by_search(finding.kind) && finding.kind != Kind::ExtraNodePool;
        !live.watches(id)
            || (is_found_by_search(finding.kind) && live.get(id).is_some() && !is_searched())
            || (is_about_a_record && finding.source.as_deref().is_some_and(has_lost_state))
    }

    fn compare(&self, finding: &Finding, id: &ResourceId) -> Outcome {
        let live = &self.inputs.live;
        let is_owned = self.owners().contains_key(id);
        let has_services = finding.cluster.as_ref().is_some_and(|name| self.with_services.contains(name));
        let exists = live.get(id).is_some() || live.descendants(id).next().is_some();
        match (finding.kind, live.get(id)) {
            (Kind::Missing, _) if exists => RESOLVED,
            (Kind::Missing, _) if !is_owned => {
                absorbed("The state dropped its record, and the resource is still gone from Azure.")
            }
            (Kind::Missing | Kind::Changed | Kind::SubnetBinding | Kind::Failed, None) if is_owned => {
                muted("It is now part of a `missing` finding.")
            }
            (Kind::Changed | Kind::SubnetBinding, Some(resource))
                if absorbed::is_still_in_azure(finding, resource, live, self.owners()) =>
            {
                absorbed("The state now agrees with Azure, where nothing was put back.")
            }
            (Kind::Failed, Some(resource)) if matches!(resource.provisioning, Provisioning::Failed(_)) => {
                muted("It is still failed, but its parent is too or no state holds it.")
            }
            (Kind::ExtraNodePool | Kind::Unmanaged, Some(_)) if !is_owned => {
                muted("It is still in no state, but no longer counts as this kind of finding.")
            }
            (Kind::OrphanedPublicIp | Kind::OrphanedFrontend, Some(_))
                if (self.unverified.contains(id) || finding.kind == Kind::OrphanedFrontend) && !has_services =>
            {
                muted("It is on a Service's frontend, and its cluster's Services are not given.")
            }
            _ => RESOLVED,
        }
    }

    fn owners(&self) -> &Owners<'a> {
        self.owners.get_or_init(|| {
            let current = self.inputs.sources.iter().filter(|source| !source.is_withdrawn());
            let mut owners = Owners::new();
            for record in current.flat_map(Source::records).filter(|record| record.owns()) {
                owners.entry(&record.id).or_default().push(&record.role);
            }
            owners
        })
    }
}

/// Such findings come from looking through a resource group, not from a record.
fn is_found_by_search(kind: Kind) -> bool {
    use Kind::{OrphanedFrontend, OrphanedLoadBalancer, OrphanedNodeGroup, OrphanedPublicIp, Unmanaged};
    matches!(kind, Unmanaged | OrphanedNodeGroup | OrphanedLoadBalancer | OrphanedPublicIp | OrphanedFrontend)
}

fn muted(reason: &str) -> Outcome {
    Outcome::Closed(Transition::Muted, Some(reason.to_owned()))
}

fn absorbed(reason: &str) -> Outcome {
    Outcome::Closed(Transition::Absorbed, Some(reason.to_owned()))
}
