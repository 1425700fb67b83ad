//! Everything that is remembered, in memory, and which parts of it the file lacks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::emptied::Emptied;
use super::entry::Entry;
use super::notice::Message;
use crate::report::{Finding, Report};

const RETENTION: SignedDuration = SignedDuration::from_hours(90 * 24);
const MAX_CLOSED: usize = 10_000;

#[derive(Default)]
pub struct Ledger {
    pub entries: HashMap<String, Entry>,
    /// The ids of entries that changed or went since the last save.
    pub unsaved: HashSet<String>,
    pub last_scan: Option<Timestamp>,
    pub held: Note<BTreeMap<String, Held>>,
    /// By the state's name.
    pub emptied: Note<BTreeMap<String, Emptied>>,
    /// By the target's key, oldest first.
    pub outbox: Note<BTreeMap<String, VecDeque<Message>>>,
}

/// A finding that is too new to trust.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Held {
    pub since: Timestamp,
    pub absent_at: Option<Timestamp>,
}

/// A value with a row of its own, which is written only after it changed.
#[derive(Default)]
pub struct Note<T> {
    value: T,
    unsaved: bool,
}

type Row<'a> = (&'a str, Option<serde_json::Result<String>>);

impl<T: Default + Serialize + DeserializeOwned> Note<T> {
    fn restore(stored: Option<Value>) -> serde_json::Result<Self> {
        Ok(Self { value: stored.map(serde_json::from_value).transpose()?.unwrap_or_default(), unsaved: false })
    }

    fn row(&self, name: &'static str, everything: bool) -> Option<Row<'static>> {
        (everything || self.unsaved).then(|| (name, Some(serde_json::to_string(&self.value))))
    }

    pub fn get(&self) -> &T {
        &self.value
    }

    pub fn edit(&mut self) -> &mut T {
        self.unsaved = true;
        &mut self.value
    }
}

impl Ledger {
    pub(super) fn restore(
        mut entries: HashMap<String, Entry>,
        mut notes: HashMap<String, Value>,
    ) -> serde_json::Result<Self> {
        let last_scan: Option<Timestamp> = Note::restore(notes.remove("last_scan"))?.value;
        for entry in entries.values_mut().filter(|entry| entry.is_open() && !entry.unchecked) {
            entry.finding.context.last_seen = entry.finding.context.first_seen.max(last_scan);
        }
        Ok(Self {
            entries,
            unsaved: HashSet::new(),
            last_scan,
            held: Note::restore(notes.remove("held"))?,
            emptied: Note::restore(notes.remove("emptied"))?,
            outbox: Note::restore(notes.remove("outbox"))?,
        })
    }

    /// In the order of their ids, which SQLite rewrites several times faster than a random one.
    pub(super) fn finding_rows(&self, everything: bool) -> impl Iterator<Item = Row<'_>> {
        let ids: BTreeSet<_> = if everything { self.entries.keys().collect() } else { self.unsaved.iter().collect() };
        ids.into_iter().map(|id| (id.as_str(), self.entries.get(id).map(serde_json::to_string)))
    }

    pub(super) fn note_rows(&self, everything: bool) -> Vec<Row<'static>> {
        let rows = [
            Some(("last_scan", Some(serde_json::to_string(&self.last_scan)))),
            self.held.row("held", everything),
            self.emptied.row("emptied", everything),
            self.outbox.row("outbox", everything),
        ];
        rows.into_iter().flatten().collect()
    }

    pub(super) fn mark_saved(&mut self) {
        self.unsaved = HashSet::new();
        (self.held.unsaved, self.emptied.unsaved, self.outbox.unsaved) = (false, false, false);
    }

    /// Gives each finding its past, and the report the latest `closed` ones.
    pub fn annotate(&self, report: &mut Report, closed: usize) {
        for finding in [&mut report.findings, &mut report.expected, &mut report.ignored].into_iter().flatten() {
            if let Some(entry) = self.entries.get(&finding.id) {
                entry.annotate(finding);
            }
        }
        let open: HashSet<_> = report.findings.iter().map(|finding| &finding.id).collect();
        let latest = self.closed().into_iter().map(|(_, finding)| finding);
        report.closed = latest.filter(|finding| !open.contains(&finding.id)).take(closed).cloned().collect();
    }

    /// Age is measured at the scan before this one, so that one wild reading of the clock forgets nothing.
    pub(super) fn prune(&mut self, now: Timestamp) {
        let now = self.last_scan.map_or(now, |last| last.min(now));
        let closed = self.closed().into_iter().enumerate();
        let old = closed.filter(|(place, (at, _))| *place >= MAX_CLOSED || now.duration_since(*at) > RETENTION);
        for id in old.map(|(_, (_, finding))| finding.id.clone()).collect::<Vec<_>>() {
            self.entries.remove(&id);
            self.unsaved.insert(id);
        }
    }

    /// Newest first.
    fn closed(&self) -> Vec<(Timestamp, &Finding)> {
        let mut closed: Vec<_> =
            self.entries.values().filter_map(|entry| Some((entry.closing()?.at, &entry.finding))).collect();
        closed.sort_unstable_by_key(|(at, finding)| (Reverse(*at), &finding.id));
        closed
    }
}
