//! States that were emptied or deleted. What they held is kept, by id and address only, so that a
//! restart does not turn it into a flood of findings.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::entry::CONFIRMED;
use super::ledger::Ledger;
use super::notice::Notice;
use crate::model::declared::{Record, Role, Source, State, Status};
use crate::model::id::ResourceId;
use crate::report::{Report, SourceStatus};
use crate::resources::{self, Claims};

#[derive(Serialize, Deserialize)]
pub struct Emptied {
    since: Timestamp,
    /// Scans that found its resources left behind, up to [`CONFIRMED`].
    scans: u8,
    announced: bool,
    owned: Vec<Owned>,
}

#[derive(Serialize, Deserialize)]
struct Owned {
    id: ResourceId,
    address: String,
    /// The block of its parent's record that held it, and whether that may have been a copy.
    inline: Option<(String, bool)>,
}

impl Ledger {
    pub(super) fn track_emptied(&mut self, report: &Report, sources: &[Source]) {
        let left_behind = report.sources.iter().filter(|source| source.status == SourceStatus::Emptied);
        let left_behind: HashSet<_> = left_behind.map(|source| &source.name).collect();
        let withdrawn: HashMap<_, _> =
            sources.iter().filter(|source| source.is_withdrawn()).map(|source| (&source.name, source)).collect();
        let is_withdrawn = |name: &String| withdrawn.contains_key(name);
        if !self.emptied.get().keys().all(is_withdrawn) {
            self.emptied.edit().retain(|name, _| is_withdrawn(name));
        }
        for source in withdrawn.values() {
            let known = self.emptied.get().get(&source.name).map(|known| known.scans);
            let is_left_behind = left_behind.contains(&source.name);
            let scans = if is_left_behind { known.unwrap_or(0).saturating_add(1).min(CONFIRMED) } else { 0 };
            if known != Some(scans) {
                let owned = || source.records().iter().filter_map(Owned::of).collect();
                let new = || Emptied { since: report.scanned_at, scans, announced: false, owned: owned() };
                self.emptied.edit().entry(source.name.clone()).or_insert_with(new).scans = scans;
            }
        }
    }

    /// Each with the time at which it was emptied, and what it owned until then.
    pub fn emptied_states(&self) -> Vec<(String, Timestamp, State)> {
        let state = |owned: &[Owned]| State { records: owned.iter().map(Owned::record).collect(), ..State::default() };
        self.emptied.get().iter().map(|(name, known)| (name.clone(), known.since, state(&known.owned))).collect()
    }

    pub(super) fn take_emptied_news(&mut self) -> Vec<Notice> {
        let is_due = |known: &Emptied| known.scans >= CONFIRMED && !known.announced;
        let mut news = Vec::new();
        if self.emptied.get().values().any(is_due) {
            for (name, known) in self.emptied.edit().iter_mut().filter(|(_, known)| is_due(known)) {
                known.announced = true;
                news.push(Notice::of_emptied_state(name, known.since));
            }
        }
        news
    }

    pub(super) fn emptied_notices(&self) -> impl Iterator<Item = Notice> {
        let confirmed = self.emptied.get().iter().filter(|(_, known)| known.scans >= CONFIRMED);
        confirmed.map(|(name, known)| Notice::of_emptied_state(name, known.since))
    }
}

impl Owned {
    fn of(record: &Record) -> Option<Self> {
        let inline = match &record.role {
            Role::Owner => None,
            Role::Inline { block, maybe_mirror } => Some((block.to_string(), *maybe_mirror)),
            Role::Association | Role::Overlay => return None,
        };
        Some(Self { id: record.id.clone(), address: record.address.to_string(), inline })
    }

    fn record(&self) -> Record {
        let inline =
            |(block, copy): &(String, bool)| Role::Inline { block: block.as_str().into(), maybe_mirror: *copy };
        Record {
            id: self.id.clone(),
            address: self.address.as_str().into(),
            family: resources::family_of(&self.id),
            role: self.inline.as_ref().map_or(Role::Owner, inline),
            status: Status::Current,
            claims: Claims::default(),
            rotation_name: None,
        }
    }
}
