//! What is remembered of one finding.

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};

use crate::model::severity::Severity;
use crate::report::context::{Context, Event, Transition};
use crate::report::{Finding, Involved};

const MAX_EVENTS: usize = 50;
/// How many scans in a row must agree before anyone is told.
pub const CONFIRMED: u8 = 2;
/// It closed, and what had to be said of that has been.
pub const SETTLED: u8 = 3;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// As it was last reported, with its times, events and author.
    #[serde(serialize_with = "with_involved")]
    pub finding: Finding,
    /// The last scan could not check it. Otherwise an open finding was seen by that scan, which saves a write.
    pub unchecked: bool,
    /// The scan before the one that first saw it.
    pub absent_at: Option<Timestamp>,
    /// Scans that have agreed since it opened, rose or closed, up to [`CONFIRMED`]; then [`SETTLED`].
    pub scans: u8,
    /// The highest severity at which targets were told that it is open.
    pub announced: Option<Severity>,
    /// How often the Activity Log has been asked about it.
    pub lookups: u8,
    #[serde(skip)]
    pub scans_until_lookup: u8,
}

impl Entry {
    /// `past` is its entry from when it was last open.
    pub fn open(finding: &Finding, past: Option<Self>, now: Timestamp, absent_at: Option<Timestamp>) -> Self {
        let event = if past.is_some() { Transition::Reopened } else { Transition::Opened };
        let (history, announced) = past.map(|past| (past.finding.context.history, past.announced)).unwrap_or_default();
        let context = Context { first_seen: Some(now), last_seen: Some(now), history, ..finding.context.clone() };
        let finding = Finding { context, ..finding.clone() };
        let mut entry =
            Self { finding, unchecked: false, absent_at, scans: 1, announced, lookups: 0, scans_until_lookup: 0 };
        entry.add_event(event, now);
        entry
    }

    /// Says whether anything changed that is worth a write.
    pub fn confirm(&mut self, seen: &Finding, now: Timestamp) -> bool {
        let known = &mut self.finding;
        known.context.last_seen = known.context.first_seen.max(Some(now));
        let scans = if seen.severity > known.severity { 1 } else { self.scans.saturating_add(1).min(CONFIRMED) };
        let changed = self.unchecked || scans != self.scans || !says_the_same(known, seen);
        if changed {
            let (cost, fixes) = (seen.context.cost.clone(), seen.context.fixes.clone());
            *known = Finding { context: Context { cost, fixes, ..std::mem::take(&mut known.context) }, ..seen.clone() };
        }
        (self.scans, self.unchecked) = (scans, false);
        changed
    }

    pub fn close(&mut self, event: Transition, reason: Option<String>, now: Timestamp) {
        (self.scans, self.unchecked, self.finding.stale, self.finding.reason) = (1, false, false, reason);
        self.finding.context.fixes = Vec::new();
        self.add_event(event, now);
    }

    /// The event that closed it, unless it is open.
    pub fn closing(&self) -> Option<Event> {
        let last = self.finding.context.history.last().copied();
        last.filter(|last| !matches!(last.event, Transition::Opened | Transition::Reopened))
    }

    pub fn is_open(&self) -> bool {
        self.closing().is_none()
    }

    pub fn annotate(&self, finding: &mut Finding) {
        let (from, to) = (&self.finding.context, &mut finding.context);
        to.history.clone_from(&from.history);
        // The times and author of an earlier occurrence would mislead.
        if self.is_open() {
            (to.first_seen, to.last_seen) = (from.first_seen, from.last_seen);
            to.changed_by.clone_from(&from.changed_by);
        }
    }

    fn add_event(&mut self, event: Transition, now: Timestamp) {
        let history = &mut self.finding.context.history;
        history.push(Event { at: now, event });
        history.drain(..history.len().saturating_sub(MAX_EVENTS));
    }
}

/// A finding as reports have it, and what they leave out but a restart needs.
fn with_involved<S: Serializer>(finding: &Finding, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Stored<'a> {
        #[serde(flatten)]
        finding: &'a Finding,
        #[serde(skip_serializing_if = "Option::is_none")]
        involved: Option<&'a Involved>,
    }
    let involved = Some(&finding.involved).filter(|involved| **involved != Involved::default());
    Stored { finding, involved }.serialize(serializer)
}

fn says_the_same(a: &Finding, b: &Finding) -> bool {
    (a.severity, a.stale, &a.declared, &a.actual, &a.evidence)
        == (b.severity, b.stale, &b.declared, &b.actual, &b.evidence)
        && (&a.attribute, &a.address, &a.source, &a.cluster, &a.labels, &a.involved)
            == (&b.attribute, &b.address, &b.source, &b.cluster, &b.labels, &b.involved)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Kind;

    #[test]
    fn what_a_finding_involves_is_stored_and_not_reported() {
        let mut finding = Finding::new(Kind::DoubleOwnership, Severity::Warning, "/subscriptions/s", "", String::new());
        finding.involved.states = vec!["a.tfstate".to_owned(), "b.tfstate".to_owned()];

        let row = serde_json::to_string(&Entry::open(&finding, None, Timestamp::UNIX_EPOCH, None)).unwrap();
        let restored: Entry = serde_json::from_str(&row).unwrap();
        assert_eq!(restored.finding.involved, finding.involved);
        assert!(!serde_json::to_string(&restored.finding).unwrap().contains("b.tfstate"));
    }
}
