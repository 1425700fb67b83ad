//! `azdrift explain`: one finding, or one resource, in full.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};

use super::args::{self, Inputs};
use super::{Exit, output, scan};
use crate::azure::Telemetry;
use crate::baseline::BaselineFile;
use crate::config::{Config, Scope, Shard};
use crate::model::id::{ResourceId, key_is_within};
use crate::report::{Explanation, Finding, Provenance, Report, SCHEMA_VERSION};
use crate::scan::Scan;
use crate::{advice, attribution, compare, history};

#[derive(clap::Args)]
pub struct Explain {
    /// A finding's id, the start of one, or the id of any Azure resource
    id: String,
    #[command(flatten)]
    inputs: Inputs,
    /// Explain the built-in estate
    #[arg(long, conflicts_with_all = ["state", "live"])]
    demo: bool,
    /// The daemon's folder, to read the history of findings and the baseline from
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// How to write the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
}

pub async fn explain(flags: Explain) -> anyhow::Result<Exit> {
    let resource = ResourceId::parse(&flags.id).filter(|id| id.subscription().is_some());
    ensure!(
        resource.is_some() || (!flags.id.is_empty() && flags.id.bytes().all(|digit| digit.is_ascii_hexdigit())),
        "{:?} is neither a finding's id nor an Azure id, such as /subscriptions/ID/resourceGroups/NAME",
        flags.id
    );
    let mut config = flags.inputs.config()?;
    config.daemon.data_dir = flags.data_dir.or(config.daemon.data_dir);
    let scanner = args::scanner_or_demo(config, Telemetry::new()?, flags.demo)?.also_reading(resource.clone());
    let Scan { mut report, inputs, widened, .. } = scan::once(&scanner).await?;

    let mut provenance = None;
    if let Some(id) = resource {
        let in_scope = !widened && is_in_scope(&id, &scanner.config.scope, &report);
        if !in_scope {
            report = compare_everything(&inputs, &scanner.config)?;
        }
        let (owner, chain) = advice::owner(&id, &inputs, &report);
        provenance = Some(Provenance { resource_id: id, owner, chain, in_scope });
    }
    if let Some(folder) = &scanner.config.daemon.data_dir
        && let Err(error) = history::annotate(folder, &mut report)
    {
        tracing::warn!("{error:#}");
    }
    let ownership = std::mem::take(&mut report.ownership);
    let mut explanation = match provenance {
        Some(provenance) => of_resource(provenance, report),
        None => of_finding(&flags.id.to_ascii_lowercase(), report)?,
    };
    let shown = explanation.findings.iter_mut().chain(&mut explanation.ignored);
    let unadvised = shown.filter(|finding| finding.context.fixes.is_empty());
    advice::advise_on(&inputs, &scanner.config.prices, &ownership, unadvised);
    if let Some(arm) = scanner.arm() {
        let findings = explanation.findings.iter_mut().chain(&mut explanation.ignored);
        attribution::fill(arm, findings, scanner.config.activity_log.max_requests).await;
    }
    output::print(|out| match flags.format {
        Format::Table => explanation.write_table(out),
        Format::Json => {
            serde_json::to_writer_pretty(&mut *out, &explanation)?;
            writeln!(out)
        }
    })?;
    let is_unknown = explanation.resource.is_some_and(|resource| resource.owner.is_none());
    Ok(if is_unknown { Exit::Unknown } else { Exit::Clean })
}

/// Whether a scan that reads the resource's subscription reports on it.
fn is_in_scope(id: &ResourceId, scope: &Scope, report: &Report) -> bool {
    scope.shard.reports(id.subscription())
        && (scope.whole_subscriptions || id.group_key().is_none_or(|group| report.groups.contains(group)))
}

/// The report on all that was read, in every resource group and shard.
fn compare_everything(inputs: &compare::Inputs, config: &Config) -> anyhow::Result<Report> {
    let mut config = config.clone();
    (config.scope.whole_subscriptions, config.scope.shard) = (true, Shard::default());
    let mut report = compare::compare(inputs, &config);
    if let Some(baseline) = BaselineFile::open(&config)? {
        baseline.apply(&mut report);
    }
    Ok(report)
}

fn of_resource(resource: Provenance, mut report: Report) -> Explanation {
    let id = resource.resource_id.clone();
    report.unknown.retain(|unknown| {
        let scope = unknown.scope.to_lowercase();
        id.is_within(&scope) || key_is_within(&scope, id.key())
    });
    // What was added by hand, or is declared inline, is reported on its parent.
    let is_about = |finding: &Finding| {
        finding.involved.children.contains(&id) || finding.arm_id().is_some_and(|other| other.is_within(id.key()))
    };
    Explanation { resource: Some(resource), ..select(report, is_about) }
}

fn of_finding(prefix: &str, report: Report) -> anyhow::Result<Explanation> {
    let all = [&report.findings, &report.expected, &report.ignored, &report.closed].into_iter().flatten();
    let ids: BTreeSet<_> = all.map(|finding| finding.id.as_str()).filter(|id| id.starts_with(prefix)).collect();
    if ids.len() > 1 {
        let some: Vec<_> = ids.iter().copied().take(5).collect();
        bail!("the ids of {} findings start with {prefix}, such as {}", ids.len(), some.join(", "));
    }
    ids.first().with_context(|| match report.unknown.len() {
        0 => format!("no finding has the id {prefix}: it is resolved, or was found with other inputs"),
        count => format!(
            "no finding has the id {prefix}, but it may be among the {count} things that `scan` lists as unknown"
        ),
    })?;
    Ok(Explanation { unknown: Vec::new(), ..select(report, |finding| finding.id.starts_with(prefix)) })
}

fn select(report: Report, is_wanted: impl Fn(&Finding) -> bool) -> Explanation {
    let [findings, expected, ignored, closed] = [report.findings, report.expected, report.ignored, report.closed]
        .map(|list| list.into_iter().filter(&is_wanted).collect());
    Explanation {
        schema_version: SCHEMA_VERSION,
        resource: None,
        findings,
        expected,
        ignored,
        closed,
        unknown: report.unknown,
    }
}
