//! Collects what the checks say, once each, and fills in what every finding has.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::Value;

use super::estate::{Estate, Held};
use crate::model::declared::{Content, Source};
use crate::model::id::ResourceId;
use crate::model::live::Provisioning;
use crate::model::problem::{Problem, Reason};
use crate::model::severity::Severity;
use crate::report::{Finding, Hold, Kind, Unknown};
use crate::resources::Verdict;

pub struct Draft<'a> {
    estate: &'a Estate<'a>,
    /// The groups that a running apply may be changing.
    applying: HashSet<&'a str>,
    any_applying: bool,
    findings: BTreeMap<String, Finding>,
    expected: BTreeMap<String, Finding>,
    unknown: BTreeSet<Unknown>,
}

/// A finding before it is known whether it will be reported.
pub struct Candidate {
    resource: ResourceId,
    finding: Finding,
    /// It says that no state holds something, so any state could overturn it.
    of_absence: bool,
    /// It is about one of several children that share an attribute of their parent.
    of_child: bool,
}

impl Candidate {
    pub fn new(kind: Kind, severity: Severity, resource: &ResourceId, evidence: impl Into<String>) -> Self {
        Self::of_field(kind, severity, resource, "", evidence)
    }

    pub fn of_field(
        kind: Kind,
        severity: Severity,
        resource: &ResourceId,
        field: &str,
        evidence: impl Into<String>,
    ) -> Self {
        let mut finding = Finding::new(kind, severity, &resource.to_string(), field, evidence.into());
        finding.attribute = Some(field.to_owned()).filter(|field| !field.is_empty());
        Self { resource: resource.clone(), finding, of_absence: false, of_child: false }
    }

    pub fn spelled(mut self, attribute: String) -> Self {
        self.finding.attribute = Some(attribute);
        self
    }

    pub fn values(mut self, declared: impl Into<Value>, actual: impl Into<Value>) -> Self {
        (self.finding.declared, self.finding.actual) = (declared.into(), actual.into());
        self
    }

    /// Files the values under a child's name, so that its siblings' can join them.
    pub fn for_child(mut self, child: &ResourceId) -> Self {
        for value in [&mut self.finding.declared, &mut self.finding.actual] {
            *value = [(child.name(), value.take())].into_iter().collect();
        }
        self.of_child = true;
        self.involving(child)
    }

    pub fn involving(mut self, child: &ResourceId) -> Self {
        self.finding.involved.children = vec![child.clone()];
        self
    }

    pub fn owned_by(mut self, states: Vec<String>) -> Self {
        self.finding.involved.states = states;
        self
    }

    pub fn held_by(self, held: Held) -> Self {
        self.at(&held.record.address, &held.source.name).from(held.source)
    }

    pub fn at(mut self, address: &str, source: &str) -> Self {
        (self.finding.address, self.finding.source) = (Some(address.to_owned()), Some(source.to_owned()));
        self
    }

    pub fn from(mut self, source: &Source) -> Self {
        self.finding.source = Some(source.name.clone());
        self.finding.stale = matches!(source.content, Content::Stale(..));
        self
    }

    pub fn of_absence(mut self) -> Self {
        self.of_absence = true;
        self
    }

    pub fn hold(mut self, hold: Option<Hold>) -> Self {
        self.finding.hold = hold;
        self
    }
}

impl<'a> Draft<'a> {
    pub fn new(estate: &'a Estate<'a>) -> Self {
        let locked: Vec<_> = estate.sources.iter().filter(|source| estate.is_applying(source)).collect();
        Self {
            estate,
            applying: locked
                .iter()
                .flat_map(|source| source.records())
                .filter_map(|record| record.id.group_key())
                .collect(),
            any_applying: !locked.is_empty(),
            findings: BTreeMap::new(),
            expected: BTreeMap::new(),
            unknown: BTreeSet::new(),
        }
    }

    pub fn report(&mut self, candidate: Candidate) {
        let doubtful = candidate.of_absence;
        self.report_unless_blind(doubtful, candidate);
    }

    /// Reports it, unless it is `doubtful`: something that a state which could not be read might explain.
    pub fn report_unless_blind(&mut self, doubtful: bool, candidate: Candidate) {
        if doubtful && self.estate.blind {
            let detail = format!(
                "This may be `{}`, or a state that could not be read may explain it. {}",
                candidate.finding.kind, candidate.finding.evidence
            );
            let unknown = Unknown::new(candidate.resource.to_string(), &Problem::new(Reason::StateUnreadable, detail));
            self.add_unknown(Unknown { withheld: Some(candidate.finding.id), ..unknown });
        } else {
            let of_child = candidate.of_child;
            let finding = self.complete(candidate);
            merge(&mut self.findings, finding, of_child);
        }
    }

    pub fn expect(&mut self, candidate: Candidate, reason: &str) {
        let of_child = candidate.of_child;
        let finding = Finding {
            severity: Severity::Info,
            reason: Some(reason.to_owned()),
            hold: None,
            ..self.complete(candidate)
        };
        merge(&mut self.expected, finding, of_child);
    }

    /// Files a candidate as a family's verdict says.
    pub fn judge(&mut self, verdict: &Verdict, doubtful: bool, mut candidate: Candidate) {
        match verdict {
            Verdict::Same => {}
            Verdict::Expected(reason) => self.expect(candidate, reason),
            Verdict::Drift(severity, note) => {
                candidate.finding.severity = candidate.finding.severity.max(*severity);
                if !note.is_empty() {
                    candidate.finding.evidence.extend([" ", note]);
                }
                self.report_unless_blind(doubtful || candidate.of_absence, candidate);
            }
        }
    }

    /// For a finding that is about no Azure resource.
    pub fn report_as_is(&mut self, finding: Finding) {
        merge(&mut self.findings, finding, false);
    }

    pub fn unknown(&mut self, id: &ResourceId, problem: &Problem) {
        self.add_unknown(Unknown::new(id.to_string(), problem));
    }

    pub fn add_unknown(&mut self, unknown: Unknown) {
        self.unknown.insert(unknown);
    }

    pub fn finish(self) -> (Vec<Finding>, Vec<Finding>, Vec<Unknown>) {
        let mut unknown: Vec<_> = self.unknown.into_iter().collect();
        unknown.sort_by_cached_key(|unknown| unknown.scope.to_lowercase());
        unknown.dedup_by(|a, b| {
            a.scope.eq_ignore_ascii_case(&b.scope) && a.detail == b.detail && a.resource_type == b.resource_type
        });
        (self.findings.into_values().collect(), self.expected.into_values().collect(), unknown)
    }

    fn complete(&self, Candidate { resource, mut finding, of_absence, .. }: Candidate) -> Finding {
        let estate = self.estate;
        let cluster = estate.cluster_id(&resource);
        finding.subscription = resource.subscription().map(str::to_owned);
        finding.cluster = cluster.as_ref().map(|cluster| cluster.name().to_lowercase());
        for (label, tag) in &estate.config.metrics.routing_labels {
            finding.labels.extend(estate.tag(&resource, tag).map(|value| (label.to_string(), value.to_owned())));
        }
        finding.stale |= of_absence && estate.sources.iter().any(|source| matches!(source.content, Content::Stale(..)));

        let involved = || [resource.clone(), resource.top_level()].into_iter().chain(cluster.clone());
        let is_busy = |id: ResourceId| {
            estate.live.get(&id).is_some_and(|live| matches!(live.provisioning, Provisioning::Busy(_)))
        };
        let is_applying = |id: ResourceId| id.group_key().is_some_and(|group| self.applying.contains(group));
        if (of_absence && self.any_applying) || involved().any(is_applying) {
            finding.hold = Some(Hold::Locked);
        } else if involved().any(is_busy) {
            finding.hold = Some(Hold::Busy);
        }
        finding
    }
}

/// The first word on a resource stands, except that the children of one parent add up.
fn merge(findings: &mut BTreeMap<String, Finding>, new: Finding, of_child: bool) {
    let known = match findings.entry(new.id.clone()) {
        Entry::Vacant(place) => {
            place.insert(new);
            return;
        }
        Entry::Occupied(place) => place.into_mut(),
    };
    known.severity = known.severity.max(new.severity);
    if let (
        true,
        Value::Object(declared),
        Value::Object(actual),
        Value::Object(more_declared),
        Value::Object(more_actual),
    ) = (of_child, &mut known.declared, &mut known.actual, new.declared, new.actual)
        && more_declared.keys().all(|name| !declared.contains_key(name))
    {
        declared.extend(more_declared);
        actual.extend(more_actual);
        known.involved.children.extend(new.involved.children);
        known.evidence.extend([" ", &new.evidence]);
    }
}
