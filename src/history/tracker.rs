//! What one scan cannot know: which findings are too new to trust, and what became of the old ones.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use super::entry::{CONFIRMED, Entry};
use super::ledger::{Held, Ledger};
use super::outcome::{Judge, Outcome};
use crate::compare::Inputs;
use crate::config::{self, Config};
use crate::model::severity::Severity;
use crate::report::{Finding, Hold, Kind, Report, SourceStatus};

impl Ledger {
    /// Takes in a scan. Its report loses the findings that are held, and gains those that could not be checked.
    pub fn settle(&mut self, report: &mut Report, inputs: &Inputs, config: &Config) {
        let now = report.scanned_at;
        self.prune(now);
        self.steady_severities(report);
        let held = self.hold_new(report, &config.hold);
        for finding in &report.findings {
            let changed = match self.entries.get_mut(&finding.id) {
                Some(entry) if entry.is_open() => entry.confirm(finding, now),
                _ => {
                    let absent_at = self.held.get().get(&finding.id).map_or(self.last_scan, |held| held.absent_at);
                    let entry = Entry::open(finding, self.entries.remove(&finding.id), now, absent_at);
                    self.entries.insert(finding.id.clone(), entry);
                    true
                }
            };
            self.unsaved.extend(changed.then(|| finding.id.clone()));
        }
        let unchecked = self.close_vanished(report, inputs, config);
        report.findings.extend(unchecked);
        report.sort();
        if held != *self.held.get() {
            *self.held.edit() = held;
        }
        self.track_emptied(report, &inputs.sources);
        self.last_scan = Some(now);
    }

    fn open_finding(&self, id: &str) -> Option<&Finding> {
        self.entries.get(id).filter(|entry| entry.is_open()).map(|entry| &entry.finding)
    }

    fn steady_severities(&self, report: &mut Report) {
        let is_blind = report.sources.iter().any(|source| source.status == SourceStatus::Unreadable);
        for finding in &mut report.findings {
            let known = self.open_finding(&finding.id).map(|known| known.severity);
            // The state may have moved on from its last good copy, so that alone wakes no one.
            if finding.stale && known < Some(Severity::Critical) {
                finding.severity = finding.severity.min(Severity::Warning);
            }
            // An orphan is played down while an unreadable state might hold it, which is no sign that one does.
            let is_orphan = matches!(finding.kind, Kind::OrphanedLoadBalancer | Kind::OrphanedPublicIp);
            if let Some(known) = known.filter(|known| is_blind && is_orphan && *known > finding.severity)
                && finding.source.is_none()
            {
                (finding.severity, finding.stale) = (known, true);
            }
        }
    }

    fn hold_new(&self, report: &mut Report, limits: &config::Hold) -> BTreeMap<String, Held> {
        let now = report.scanned_at;
        let mut still_held = BTreeMap::new();
        let held = report.findings.extract_if(.., |finding| {
            let Some(hold) = finding.hold.filter(|_| self.open_finding(&finding.id).is_none()) else { return false };
            // If the clock was set back, the wait starts again.
            let before = self.held.get().get(&finding.id).map(|held| Held { since: held.since.min(now), ..*held });
            let waited = before.map(|held| now.duration_since(held.since).unsigned_abs());
            let (keep_waiting, reason) = match hold {
                Hold::Locked => (waited.unwrap_or_default() < limits.in_flight, "Held while a state is locked."),
                Hold::Busy => {
                    (waited.unwrap_or_default() < limits.in_flight, "Held while Azure is working on the resource.")
                }
                Hold::Churn => (
                    self.last_scan.is_some() && waited.is_none_or(|waited| waited < limits.orphan),
                    "Held until a later scan confirms it.",
                ),
            };
            if keep_waiting {
                still_held.insert(finding.id.clone(), before.unwrap_or(Held { since: now, absent_at: self.last_scan }));
                (finding.severity, finding.reason) = (Severity::Info, Some(reason.to_owned()));
            }
            keep_waiting
        });
        report.expected.extend(held);
        still_held
    }

    /// A finding is closed only by a scan that could have seen it. Returns the others.
    fn close_vanished(&mut self, report: &Report, inputs: &Inputs, config: &Config) -> Vec<Finding> {
        let seen: HashSet<_> = report.findings.iter().map(|finding| &finding.id).collect();
        // Most scans close nothing.
        let judge = LazyCell::new(|| Judge::new(report, inputs, config));
        let mut unchecked = Vec::new();
        for (id, entry) in self.entries.iter_mut().filter(|(id, _)| !seen.contains(id)) {
            let changed = if entry.is_open() {
                match judge.outcome(&entry.finding) {
                    Outcome::Unchecked => {
                        entry.finding.stale = true;
                        unchecked.push(entry.finding.clone());
                        !std::mem::replace(&mut entry.unchecked, true)
                    }
                    Outcome::Closed(event, reason) => {
                        entry.close(event, reason, report.scanned_at);
                        true
                    }
                }
            } else {
                let is_confirmed_now = entry.scans < CONFIRMED;
                entry.scans = entry.scans.max(CONFIRMED);
                is_confirmed_now
            };
            self.unsaved.extend(changed.then(|| id.clone()));
        }
        unchecked
    }
}
