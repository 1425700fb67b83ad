//! What targets are told. News is queued in the same write that marks it as told, so a kill loses none.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};

use super::entry::{CONFIRMED, Entry, SETTLED};
use super::ledger::Ledger;
use super::notice::{Message, News, Notice};
use crate::model::severity::Severity;
use crate::report::Finding;
use crate::report::context::Transition;

const MAX_EVENTS: usize = 100;
/// For each target. Past it, the oldest go.
const MAX_MESSAGES: usize = 100;
/// An absorbed finding has no end of its own, so its alert is given one.
const ABSORBED_FIRES_FOR: SignedDuration = SignedDuration::from_hours(1);

impl Ledger {
    /// Queues what is now confirmed for each target, which is a key and the lowest severity that it takes.
    pub fn announce(&mut self, targets: &[(&str, Severity)], now: Timestamp) {
        let emptied = self.take_emptied_news();
        let mut news = Vec::new();
        for (id, entry) in self.entries.iter_mut().filter(|(_, entry)| entry.scans == CONFIRMED) {
            let before = (entry.announced, entry.scans);
            let taken = take_news(entry).filter(|_| !targets.is_empty());
            self.unsaved.extend(((entry.announced, entry.scans) != before).then(|| id.clone()));
            news.extend(taken.map(|(event, severity)| (event, severity, &entry.finding)));
        }
        let severities = news.iter().map(|(_, severity, _)| *severity);
        let severities: Vec<_> = severities.chain(emptied.iter().map(|notice| notice.severity)).collect();
        // Each target takes the most severe first, so the same few notices serve them all.
        let mut notices = most_severe(news, MAX_EVENTS, |finding| &finding.resource_id);
        notices.extend(emptied);
        notices.sort_by(|a, b| (Reverse(a.severity), &a.resource_id).cmp(&(Reverse(b.severity), &b.resource_id)));

        let is_configured = |key: &String| targets.iter().any(|(known, _)| known == key);
        if !self.outbox.get().keys().all(is_configured) {
            self.outbox.edit().retain(|key, _| is_configured(key));
        }
        for (key, lowest) in targets {
            let wanted = notices.iter().filter(|notice| notice.severity >= *lowest);
            let events: Vec<_> = wanted.take(MAX_EVENTS).cloned().collect();
            if events.is_empty() {
                continue;
            }
            let queue = self.outbox.edit().entry((*key).to_owned()).or_default();
            let id = format!("{:016x}", fastrand::u64(..));
            let omitted = severities.iter().filter(|severity| *severity >= lowest).count() - events.len();
            queue.push_back(Message { id, scanned_at: now, events, omitted });
            if queue.len() > MAX_MESSAGES {
                queue.pop_front();
                tracing::warn!("a target has over {MAX_MESSAGES} notifications waiting, so its oldest is dropped");
            }
        }
    }

    pub fn next_message(&self, target: &str) -> Option<Message> {
        self.outbox.get().get(target)?.front().cloned()
    }

    pub fn remove_message(&mut self, target: &str, id: &str) {
        if let Some(queue) = self.outbox.edit().get_mut(target) {
            queue.retain(|message| message.id != id);
        }
    }

    pub fn waiting_messages(&self, target: &str) -> usize {
        self.outbox.get().get(target).map_or(0, |queue| queue.len())
    }

    /// What is wrong right now and confirmed, most severe first: at most `limit`, and how many more there are.
    pub fn firing(&self, lowest: Severity, limit: usize, now: Timestamp) -> (Vec<Notice>, usize) {
        let standing =
            self.entries.values().filter_map(|entry| {
                let is_recent = |at| now.duration_since(at) < ABSORBED_FIRES_FOR;
                match entry.announced {
                    Some(told) => Some((News::Opened, told.min(entry.finding.severity), &entry.finding)),
                    None => (entry.scans >= CONFIRMED && critical_absorbed_at(entry).is_some_and(is_recent))
                        .then_some((News::Absorbed, Severity::Critical, &entry.finding)),
                }
            });
        let standing: Vec<_> = standing.filter(|(_, severity, _)| *severity >= lowest).collect();
        let more = standing.len().saturating_sub(limit);
        let mut notices = most_severe(standing, limit, |finding| &finding.id);
        notices.extend(self.emptied_notices().filter(|notice| notice.severity >= lowest));
        (notices, more)
    }
}

/// Makes notices of only the first `limit`. Those of one severity are in the order of `then_by`.
fn most_severe(mut news: Vec<(News, Severity, &Finding)>, limit: usize, then_by: fn(&Finding) -> &str) -> Vec<Notice> {
    news.sort_unstable_by_key(|&(_, severity, finding)| (Reverse(severity), then_by(finding)));
    news.into_iter()
        .take(limit)
        .map(|(event, severity, finding)| Notice::of_finding(event, severity, finding))
        .collect()
}

fn critical_absorbed_at(entry: &Entry) -> Option<Timestamp> {
    let closing = entry.closing().filter(|closing| closing.event == Transition::Absorbed)?;
    (entry.finding.severity == Severity::Critical).then_some(closing.at)
}

/// A finding that closes and opens again between two announcements is no news.
fn take_news(entry: &mut Entry) -> Option<(News, Severity)> {
    let severity = entry.finding.severity;
    Some(match (entry.closing().map(|closing| closing.event), entry.announced) {
        (None, told) if told >= Some(severity) => return None,
        (None, told) => {
            entry.announced = Some(severity);
            (if told.is_some() { News::Escalated } else { News::Opened }, severity)
        }
        (Some(closing), _) => {
            entry.scans = SETTLED;
            let told = entry.announced.take();
            match closing {
                Transition::Resolved => (News::Resolved, told?),
                _ if critical_absorbed_at(entry).is_some() => (News::Absorbed, severity),
                _ => return None,
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Kind;

    #[test]
    fn a_flood_gives_each_target_its_most_severe_and_a_count_of_its_rest() {
        let (mut ledger, now) = (Ledger::default(), Timestamp::UNIX_EPOCH);
        for number in 0..150 {
            let severity = if number < 120 { Severity::Warning } else { Severity::Critical };
            let finding = Finding::new(Kind::Changed, severity, &format!("/a/{number:03}"), "", String::new());
            let entry = Entry { scans: CONFIRMED, ..Entry::open(&finding, None, now, None) };
            ledger.entries.insert(finding.id, entry);
        }
        ledger.announce(&[("all", Severity::Warning), ("pager", Severity::Critical)], now);

        let [all, pager] = ["all", "pager"].map(|target| ledger.next_message(target).unwrap());
        assert_eq!([all.events.len(), all.omitted, pager.events.len(), pager.omitted], [100, 50, 30, 0]);
        assert_eq!([0, 30].map(|place| all.events[place].resource_id.as_str()), ["/a/120", "/a/000"]);
    }
}
