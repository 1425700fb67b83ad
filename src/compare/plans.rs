//! What would the given plans destroy and create again?

use std::collections::HashSet;

use super::draft::{Candidate, Draft};
use crate::model::declared::Replacement;
use crate::model::severity::Severity;
use crate::report::Kind;
use crate::resources;

pub fn check(replacements: &[Replacement], draft: &mut Draft) {
    let replaced: HashSet<_> = replacements.iter().map(|replacement| &replacement.id).collect();
    for replacement in replacements {
        let id = &replacement.id;
        // A pool goes with its cluster.
        if id.ancestors().any(|parent| replaced.contains(&parent)) {
            continue;
        }
        let opening =
            format!("The next apply destroys and recreates the {} `{}`", resources::family_of(id).noun, id.name());
        let candidate = |attribute: &str, evidence: String| {
            Candidate::of_field(Kind::PendingReplacement, Severity::Critical, id, attribute, evidence)
                .at(&replacement.address, &replacement.plan)
        };
        if replacement.forced_by.is_empty() {
            draft.report(candidate("", format!("{opening}, because of a taint, -replace or replace_triggered_by. If it is healthy, `terraform untaint` keeps it.")));
        }
        for change in &replacement.forced_by {
            let attribute = &change.attribute;
            let cause = match (change.before.is_null(), change.after.is_null()) {
                (false, true) => format!(
                    "the configuration omits `{attribute}`, which Azure filled in. Set it to {} to keep it",
                    change.before
                ),
                (false, false) if change.after == "(known after apply)" => format!(
                    "`{attribute}` depends on a value that is known only after the apply. Pin it to {} to keep it",
                    change.before
                ),
                (false, false) => format!(
                    "`{attribute}` changes from {} to {}. Restore the old value to keep it",
                    change.before, change.after
                ),
                (true, _) => format!("`{attribute}` changes. Restore the old value to keep it"),
            };
            draft.report(
                candidate(attribute, format!("{opening}, because {cause}."))
                    .values(change.after.clone(), change.before.clone()),
            );
        }
    }
}
