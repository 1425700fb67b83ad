//! What each finding costs, and how to put it right. Pure: no I/O and no clock.

mod cost;
mod fixes;
mod hcl;
mod index;
mod owner;
mod shell;

use crate::compare::Inputs;
use crate::config::Prices;
use crate::report::{Finding, Ownership, Report};
use index::Index;
pub use owner::owner;
pub use shell::Command;

/// Fixes are most of a finding's size, so a report holds them for this many, most severe first.
const MAX_WITH_FIXES: usize = 1000;

pub fn advise(inputs: &Inputs, prices: &Prices, report: &mut Report) {
    let mut findings = report.findings.iter_mut().chain(&mut report.ignored);
    advise_on(inputs, prices, &report.ownership, findings.by_ref().take(MAX_WITH_FIXES));
    for finding in findings {
        finding.context.cost = cost::estimate(finding, &inputs.live, prices);
    }
}

/// Gives each of these findings its cost and its fixes, however many there are.
pub fn advise_on<'a>(
    inputs: &Inputs,
    prices: &Prices,
    ownership: &[Ownership],
    findings: impl Iterator<Item = &'a mut Finding>,
) {
    let index = std::cell::LazyCell::new(|| Index::new(inputs, ownership));
    for finding in findings {
        finding.context.cost = cost::estimate(finding, &inputs.live, prices);
        finding.context.fixes = fixes::offer(finding, &index);
    }
}
