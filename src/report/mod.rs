//! Step four of a scan: the report, and the forms that it takes.
//!
//! These types are the JSON schema. Fields may be added; none may be renamed or removed.

pub mod context;
mod csv;
mod explanation;
mod finding;
mod markdown;
pub mod metrics;
pub mod picture;
mod summary;
mod table;
mod terminal;
mod textfile;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use explanation::{Explanation, Provenance};
pub use finding::{Finding, Hold, Involved, Kind};
pub use terminal::{is_unprintable, plain};
pub use textfile::Textfile;

use crate::model::id::ResourceId;
use crate::model::problem::{Problem, Reason};

pub const SCHEMA_VERSION: u32 = 1;
/// The `resource_type` of an `unknown` that is about a cluster's Services only.
pub const SERVICES: &str = "services";

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub schema_version: u32,
    pub scanned_at: Timestamp,
    /// What someone should act on, most severe first.
    pub findings: Vec<Finding>,
    /// Differences that Azure, AKS or a policy makes on its own.
    pub expected: Vec<Finding>,
    pub ignored: Vec<Finding>,
    pub unknown: Vec<Unknown>,
    /// Findings that closed lately, newest first. Only a history knows them.
    pub closed: Vec<Finding>,
    /// Ignore rules that need attention.
    pub idle_rules: Vec<IdleRule>,
    pub coverage: Coverage,
    pub sources: Vec<SourceHealth>,
    pub subscriptions: Vec<SubscriptionHealth>,
    pub ownership: Vec<Ownership>,
    /// The keys of the resource groups that were searched for what no state holds.
    #[serde(skip)]
    pub groups: BTreeSet<String>,
    #[serde(skip)]
    pub pictures: Vec<picture::Picture>,
}

/// Something that should have been read and could not be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unknown {
    /// An ARM id, or the name of a state or another input.
    pub scope: String,
    /// Set when only one of a subscription's lists was lost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_type: Option<String>,
    pub reason: Reason,
    pub detail: String,
    /// The id of the finding that it stands in for, while a state that may explain it cannot be read.
    #[serde(skip)]
    pub withheld: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct IdleRule {
    pub reason: String,
    /// Otherwise it matched nothing.
    pub expired: bool,
}

/// How the Azure resources in state were checked.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    pub compared: usize,
    /// Existence and tags.
    pub existence_only: usize,
    pub not_checked: usize,
    pub not_checked_types: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SourceHealth {
    pub name: String,
    pub status: SourceStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serial: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locked_since: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceStatus {
    Ok,
    /// Its last good copy was used.
    Stale,
    /// It was emptied or deleted while its resources still exist.
    Emptied,
    Unreadable,
}

#[derive(Clone, Debug, Serialize)]
pub struct SubscriptionHealth {
    pub id: String,
    /// Whether every one of its lists was read.
    pub read: bool,
}

/// Who a load balancer or public IP belongs to.
#[derive(Clone, Debug, Serialize)]
pub struct Ownership {
    pub resource_id: ResourceId,
    pub owner: Owner,
    pub usage: Usage,
    /// The evidence, one link a sentence.
    pub chain: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    Terraform,
    Aks,
    KubernetesService,
    LoadBalancer,
    NatGateway,
    Firewall,
    Gateway,
    NetworkInterface,
    /// Another Azure service.
    Other,
    Nobody,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Usage {
    InUse,
    /// Made for a Service whose existence was not checked.
    Unverified,
    Orphaned,
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Markdown,
    Csv,
    Prometheus,
    Html,
}

impl Unknown {
    pub fn new(scope: impl Into<String>, problem: &Problem) -> Self {
        Self {
            scope: scope.into(),
            resource_type: None,
            reason: problem.reason,
            detail: problem.detail.clone(),
            withheld: None,
        }
    }
}

impl Report {
    pub fn write(&self, format: Format, textfile: &Textfile, out: &mut impl Write) -> io::Result<()> {
        match format {
            Format::Table => table::write(self, out),
            Format::Html => out.write_all(crate::web::file(self).as_bytes()),
            Format::Markdown => markdown::write(self, out),
            Format::Csv => csv::write(self, out),
            Format::Prometheus => textfile.write(self, out),
            Format::Json => {
                serde_json::to_writer_pretty(&mut *out, self)?;
                writeln!(out)
            }
        }
    }

    /// Whether every state and every subscription was read.
    pub fn read_everything(&self) -> bool {
        let is_management_group = |unknown: &Unknown| unknown.scope.starts_with("/providers/Microsoft.Management/");
        !self.unknown.iter().any(is_management_group)
            && self.sources.iter().all(|source| source.status == SourceStatus::Ok)
            && self.subscriptions.iter().all(|subscription| subscription.read)
    }

    pub fn sort(&mut self) {
        for list in [&mut self.findings, &mut self.expected, &mut self.ignored] {
            list.sort_by_cached_key(Finding::order);
        }
    }
}
