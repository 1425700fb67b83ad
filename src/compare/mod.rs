//! Step three of a scan: compare. Pure: no I/O and no clock.

mod children;
mod clusters;
mod draft;
mod estate;
mod existence;
mod health;
mod ingress;
mod mute;
mod orphans;
mod pictures;
mod plans;
#[cfg(test)]
mod properties;
mod settings;
mod shard;
mod usage;

use jiff::Timestamp;

use crate::config::Config;
use crate::model::declared::{Replacement, Source};
use crate::model::observation::Observation;
use crate::report::picture::Picture;
use crate::report::{Report, SCHEMA_VERSION};
use draft::Draft;
use estate::Estate;

/// Everything that one scan read.
pub struct Inputs {
    pub sources: Vec<Source>,
    pub replacements: Vec<Replacement>,
    pub live: Observation,
    pub now: Timestamp,
}

/// For the web page, and so left out of a report until one is wanted.
pub fn pictures(inputs: &Inputs, config: &Config) -> Vec<Picture> {
    let mut pictures = pictures::draw(&Estate::new(inputs, config));
    pictures.retain(|picture| config.scope.shard.reports(picture.cluster.subscription()));
    pictures
}

pub fn compare(inputs: &Inputs, config: &Config) -> Report {
    let estate = Estate::new(inputs, config);
    let mut draft = Draft::new(&estate);
    let coverage = existence::check(&estate, &mut draft);
    settings::check(&estate, &mut draft);
    children::check(&estate, &mut draft);
    clusters::check(&estate, &mut draft);
    let ownership = orphans::check(&estate, &mut draft);
    plans::check(&inputs.replacements, &mut draft);
    let sources = health::sources(&estate, &mut draft);
    let subscriptions = health::subscriptions(&estate, &mut draft);

    let (findings, expected, unknown) = draft.finish();
    let mut report = Report {
        schema_version: SCHEMA_VERSION,
        scanned_at: inputs.now,
        findings,
        expected,
        ignored: Vec::new(),
        unknown,
        closed: Vec::new(),
        idle_rules: Vec::new(),
        coverage,
        sources,
        subscriptions,
        ownership,
        groups: estate.searched_groups(),
        pictures: Vec::new(),
    };
    shard::keep_own(config.scope.shard, &mut report);
    mute::apply(&estate, &mut report);
    report.sort();
    report
}
