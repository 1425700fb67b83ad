//! Do the settings in each record match Azure's?

use std::cell::LazyCell;

use serde_json::Value;

use super::draft::{Candidate, Draft};
use super::estate::{Estate, Held};
use crate::model::declared::Role;
use crate::model::id::ResourceId;
use crate::model::json::ArmBody;
use crate::model::live::LiveResource;
use crate::model::severity::Severity;
use crate::report::Kind;
use crate::resources::{AGENT_POOL, Claim, Difference, Field, MAINTENANCE_WINDOW, Verdict};

pub fn check(estate: &Estate, draft: &mut Draft) {
    for (id, all) in &estate.records {
        let Some(live) = estate.live.get(id).filter(|live| live.detailed && estate.live.watches(id)) else { continue };
        let cluster = LazyCell::new(|| estate.cluster(id));
        for held in all.iter().copied().filter(Held::is_current) {
            for (index, field) in live.family.fields.iter().enumerate() {
                let Some(claim) = held.record.claims.get(index, field) else { continue };
                let actual = live.settings.get(index);
                if claim.value == actual {
                    continue;
                }
                let comparison = Comparison { held, all, index, field, claim: &claim };
                for (key, declared, actual) in field.pairs(claim.value, actual) {
                    comparison.file(&Difference { declared, actual, key, live, cluster: *cluster }, draft);
                }
            }
        }
    }
}

/// One field of one record.
struct Comparison<'a> {
    held: Held<'a>,
    /// Every record of the same resource.
    all: &'a [Held<'a>],
    index: usize,
    field: &'a Field,
    claim: &'a Claim<'a>,
}

impl Comparison<'_> {
    fn file(&self, difference: &Difference, draft: &mut Draft) {
        let role = &self.held.record.role;
        // An overlay adds to a map, and says nothing of its other entries.
        if *role == Role::Overlay && difference.key.is_some() && difference.declared.is_null() {
            return;
        }
        let verdict = self.field.verdict(difference);
        if verdict == Verdict::Same || self.is_overruled(difference) {
            return;
        }
        let doubtful = self.held.is_maybe_mirror()
            || self.may_be_copied()
            || (self.held.record.owns() && self.is_left_open(difference));
        draft.judge(&verdict, doubtful, self.candidate(difference));
    }

    fn is_left_open(&self, difference: &Difference) -> bool {
        self.field.is_default(difference.declared)
    }

    /// azurerm fills a subnet's bindings and a network's DNS servers in from Azure, so they may be older than the
    /// association that sets them.
    fn may_be_copied(&self) -> bool {
        let record = self.held.record;
        let has_association =
            !record.family.associations.is_empty() && (self.field.binding || self.field.name() == "dns_servers");
        has_association && record.owns() && !self.claim.is_in_body()
    }

    /// An overlay in the owner's own state has the last word. One in another state may only fill in what the
    /// owner leaves at its default: against a value that the owner chose, each apply would undo the other.
    fn is_overruled(&self, difference: &Difference) -> bool {
        let sets_it = |other: &Held| {
            other.record.claims.get(self.index, self.field).is_some_and(|claim| {
                difference.key.is_none_or(|key| {
                    claim
                        .value
                        .as_object()
                        .into_iter()
                        .flatten()
                        .any(|(name, _)| self.field.entry_name(name) == self.field.entry_name(key))
                })
            })
        };
        let outranks = |other: &&Held| match other.record.role {
            Role::Overlay => other.source.name == self.held.source.name || self.is_left_open(difference),
            Role::Association => self.may_be_copied(),
            Role::Owner | Role::Inline { .. } => false,
        };
        self.held.record.owns() && self.all.iter().filter(outranks).any(sets_it)
    }

    fn candidate(&self, difference: &Difference) -> Candidate {
        let (live, field) = (difference.live, self.field);
        let show = |value: &Value| match difference.key {
            _ if self.claim.is_sensitive() && !value.is_null() => "(sensitive)".into(),
            Some(_) => value.clone(),
            None => field.shown(value),
        };
        let (declared, actual) = (show(difference.declared), show(difference.actual));
        let (mut name, mut attribute) = (field.name().to_owned(), self.claim.attribute());
        if let Some(key) = difference.key {
            name = format!("{name}.{}", field.entry_name(key));
            attribute = format!("{attribute}.{key}");
        }
        if field.binding {
            let evidence = binding_evidence(live, field, &declared, &actual);
            let binding = Candidate::of_field(Kind::SubnetBinding, Severity::Critical, &live.id, &name, evidence);
            // An inline subnet calls its NSG `security_group`, but the finding is on the subnet itself.
            return binding.values(declared, actual).held_by(self.held);
        }

        let evidence = format!(
            "`{attribute}` of the {} `{}` is {} in state and {} in Azure.",
            live.family.noun,
            live.id.name(),
            words(&declared),
            words(&actual)
        );
        let (Role::Inline { block, .. }, Some(parent)) = (&self.held.record.role, live.id.parent()) else {
            return Candidate::of_field(Kind::Changed, Severity::Info, &live.id, &name, evidence)
                .spelled(attribute)
                .values(declared, actual)
                .held_by(self.held);
        };
        let attribute = format!("{block}.{}", attribute.trim_start_matches("body.").trim_start_matches("properties."));
        let change = Candidate::of_field(Kind::Changed, Severity::Info, &parent, &format!("{block}.{name}"), evidence);
        let change = change.spelled(attribute).values(declared, actual).held_by(self.held);
        // azurerm's block holds one pool or window, and the others any number of children.
        let is_alone = live.family.is(AGENT_POOL) || live.family.is(MAINTENANCE_WINDOW);
        if is_alone && !self.claim.is_in_body() { change.involving(&live.id) } else { change.for_child(&live.id) }
    }
}

fn binding_evidence(live: &LiveResource, field: &Field, declared: &Value, actual: &Value) -> String {
    let name =
        |value: &Value| value.id_at("").map_or_else(|| words(value), |id: ResourceId| format!("`{}`", id.name()));
    let now = if actual.is_null() { "nothing".to_owned() } else { format!("{} instead", name(actual)) };
    format!(
        "State binds the {} `{}` to {} (`{}`), and Azure has {now}.",
        live.family.noun,
        live.id.name(),
        name(declared),
        field.name()
    )
}

fn words(value: &Value) -> String {
    if value.is_null() { "unset".to_owned() } else { value.to_string() }
}
