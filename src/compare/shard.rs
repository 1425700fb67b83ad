//! Cuts a report down to one shard's part, so that the shards add up to a single scan.

use crate::config::Shard;
use crate::model::id::ResourceId;
use crate::report::Report;

pub fn keep_own(shard: Shard, report: &mut Report) {
    if shard.is_whole() {
        return;
    }
    for list in [&mut report.findings, &mut report.expected] {
        list.retain(|finding| shard.reports(finding.subscription.as_deref()));
    }
    // A state that cannot be read is every shard's problem.
    let subscription = |scope: &str| Some(ResourceId::parse(scope)?.subscription()?.to_owned());
    report.unknown.retain(|unknown| subscription(&unknown.scope).is_none_or(|id| shard.reports(Some(&id))));
    report.subscriptions.retain(|health| shard.reports(Some(&health.id)));
    report.ownership.retain(|entry| shard.reports(entry.resource_id.subscription()));
}
