//! The commands that read once and exit: `scan`, `demo` and `snapshot`.

use std::path::Path;

use anyhow::{bail, ensure};

use super::args::{self, Inputs};
use super::{Exit, output, progress};
use crate::azure::Telemetry;
use crate::compare;
use crate::config::Config;
use crate::model::severity::Severity;
use crate::report::{Format, Report, Textfile};
use crate::scan::{Scan, Scanner};
use crate::state::StateReader;

pub async fn demo(format: Format) -> anyhow::Result<Exit> {
    print_scan(&Scanner::new(Config::default(), Telemetry::new()?)?.for_demo(), format, None).await?;
    Ok(Exit::Clean)
}

pub async fn scan(
    inputs: &Inputs,
    format: Format,
    file: Option<&Path>,
    fail_on: Option<Severity>,
) -> anyhow::Result<Exit> {
    let scanner = args::scanner(inputs.config()?, Telemetry::new()?)?;
    let report = print_scan(&scanner, format, file).await?;
    let threshold = fail_on.unwrap_or(scanner.config.scan.fail_on);
    Ok(if report.findings.iter().any(|finding| finding.severity >= threshold) {
        Exit::Findings
    } else if report.unknown.is_empty() {
        Exit::Clean
    } else {
        Exit::Unknown
    })
}

async fn print_scan(scanner: &Scanner, format: Format, file: Option<&Path>) -> anyhow::Result<Report> {
    let Scan { mut report, inputs, .. } = once(scanner).await?;
    if matches!(format, Format::Html) {
        report.pictures = compare::pictures(&inputs, &scanner.config);
    }
    // The process is about to end, and freeing a large estate takes a while.
    std::mem::forget(inputs);
    let previous = file.filter(|file| matches!(format, Format::Prometheus) && file.is_file());
    let previous = previous.and_then(|file| std::fs::read_to_string(file).ok());
    let textfile = Textfile { config: &scanner.config.metrics, previous };
    output::print_or_publish(file, |mut out| report.write(format, &textfile, &mut out))?;
    Ok(report)
}

/// One scan, which is an error if nothing could be compared.
pub async fn once(scanner: &Scanner) -> anyhow::Result<Scan> {
    let scan = progress::during(scanner.config.scan.deadline, scanner.scan(&mut StateReader::default())).await;
    if let Some(failure) = scan.failure {
        bail!(failure);
    }
    Ok(scan)
}

pub async fn snapshot(inputs: &Inputs, file: Option<&Path>) -> anyhow::Result<Exit> {
    let config = inputs.config()?;
    ensure!(config.live.is_empty(), "a snapshot is taken from Azure, not from live files");
    let (snapshot, read_every_state) = Scanner::new(config, Telemetry::new()?)?.snapshot().await?;
    for gap in snapshot.gaps() {
        tracing::warn!(
            subscription = gap.subscription,
            resource_type = gap.arm_type,
            detail = gap.problem.detail,
            "a list could not be read"
        );
    }
    for (id, problem) in snapshot.unanswered() {
        tracing::warn!(resource = %id, detail = problem.detail, "a resource could not be read");
    }
    output::print_or_save(file, |out| {
        serde_json::to_writer_pretty(&mut *out, &snapshot)?;
        writeln!(out)
    })?;
    Ok(if read_every_state && snapshot.is_complete() { Exit::Clean } else { Exit::Unknown })
}
