//! From flags to report: how states and Azure are read, and what happens when they cannot be.

mod arm;
mod blobs;
mod config;
mod credentials;
mod snapshot;
mod states;

use serde_json::json;
use standin::{Azdrift, Azure, Estate, Report, Run, ids};

use crate::support::*;

fn sources(report: &Report) -> Vec<&str> {
    report.list("sources").iter().map(|source| source["name"].as_str().unwrap()).collect()
}
