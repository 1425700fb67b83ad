//! One scan, as `scan`, `run` and `demo` all do it: read state, observe Azure, compare.

mod graph;
mod live;
mod reread;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, ensure};
use jiff::Timestamp;
use tokio::task::block_in_place;
use tokio::time::Instant;

use crate::advice::advise;
use crate::azure::{Arm, Azure, Telemetry};
use crate::baseline::BaselineFile;
use crate::compare::{Inputs, compare};
use crate::config::Config;
use crate::deadline::halfway;
use crate::model::declared::{Content, Replacement, Source, State};
use crate::model::id::ResourceId;
use crate::model::observation::{Gap, Observation};
use crate::model::problem::{Problem, Reason};
use crate::observe::{self, Observer, Snapshot};
use crate::report::Report;
use crate::state::{Locator, StateReader, plan};
use crate::{demo, input, notify};

/// A configuration that has been checked, and the clients built from it.
pub struct Scanner {
    pub config: Arc<Config>,
    locators: Vec<Locator>,
    azure: Azure,
    baseline: Option<BaselineFile>,
    remembered: Mutex<live::Remembered>,
    demo: bool,
    /// A resource to read even if no state leads to it.
    asked_about: Option<ResourceId>,
}

pub struct Scan {
    pub report: Report,
    /// What the report was made from.
    pub inputs: Inputs,
    /// Why nothing could be compared, if so. The report then holds the same causes as `unknown`.
    pub failure: Option<String>,
    /// A subscription was read only because the resource that was asked about is in it.
    pub widened: bool,
}

impl Scanner {
    pub fn new(config: Config, telemetry: Telemetry) -> anyhow::Result<Self> {
        config.check_paths()?;
        let locate = |source| Locator::new(source).with_context(|| format!("state source {source:?}"));
        let locators: Vec<_> = config.states.iter().map(locate).collect::<Result<_, _>>()?;
        ensure!(
            locators.iter().filter(|locator| locator.is_stdin()).count() < 2,
            "standard input can be given only once"
        );
        let azure = Azure::new(&config.azure.options(), telemetry)?;
        let baseline = BaselineFile::open(&config)?;
        Ok(Self {
            config: Arc::new(config),
            locators,
            azure,
            baseline,
            remembered: Mutex::default(),
            demo: false,
            asked_about: None,
        })
    }

    /// Scans the built-in estate in place of the configured states and Azure.
    pub fn for_demo(self) -> Self {
        Self { demo: true, ..self }
    }

    pub fn also_reading(self, asked_about: Option<ResourceId>) -> Self {
        Self { asked_about, ..self }
    }

    /// Resource Manager, unless files or the demo stand in for it.
    pub fn arm(&self) -> Option<&Arm> {
        self.reads_azure().then(|| self.azure.arm())
    }

    pub fn notify_targets(&self) -> anyhow::Result<Vec<notify::Target>> {
        notify::targets(&self.config, self.azure.http())
    }

    /// A reader that knows what these states held before they were emptied.
    pub fn reader_recalling(&self, emptied: Vec<(String, Timestamp, State)>) -> StateReader {
        StateReader::recalling(&self.locators, emptied)
    }

    pub fn azure(&self) -> &Azure {
        &self.azure
    }

    pub fn locators(&self) -> &[Locator] {
        &self.locators
    }

    pub async fn scan(&self, states: &mut StateReader) -> Scan {
        let deadline = Instant::now() + self.config.scan.deadline;
        if let Some(arm) = self.arm() {
            arm.sign_in_early();
        }
        // A request that hangs must leave time to look at the states again.
        let first_deadline = deadline - self.config.scan.deadline / 4;
        let scan = self.scan_once(self.read_states(states, first_deadline).await, first_deadline).await;
        // An apply that ran while Azure was being read shows as drift against the state from before it.
        if !scan.report.findings.is_empty() && self.reads_azure() {
            let mut sources = self.read_states(states, deadline).await;
            if reread::reconcile(&scan.inputs.sources, &mut sources) {
                tracing::info!("a state changed during the scan, which starts again");
                return self.scan_once(sources, deadline).await;
            }
        }
        scan
    }

    /// Also says whether every state was read.
    pub async fn snapshot(&self) -> anyhow::Result<(Snapshot, bool)> {
        let deadline = Instant::now() + self.config.scan.deadline;
        let sources = self.read_states(&mut StateReader::default(), deadline).await;
        for source in &sources {
            if let Content::Unreadable(problem) = &source.content {
                tracing::warn!(state = source.name, "cannot read a state: {problem}");
            }
        }
        let (wanted, unread_groups) = self.wanted(&sources, deadline).await;
        if let Some((group, problem)) = unread_groups.first() {
            anyhow::bail!("cannot read {group}: {problem}");
        }
        ensure!(!wanted.subscriptions.is_empty(), "there is no subscription to read: give --state or --subscription");
        let read_all = sources.iter().all(|source| source.state().is_some());
        Ok((Observer::new(self.azure.arm(), &wanted, deadline).snapshot().await, read_all))
    }

    async fn read_states(&self, states: &mut StateReader, deadline: Instant) -> Vec<Source> {
        if self.demo {
            return demo::sources();
        }
        // A storage account that hangs must leave time for the rest.
        states.read(&self.locators, &self.azure, halfway(deadline), self.config.hold.emptied_state).await
    }

    async fn scan_once(&self, sources: Vec<Source>, deadline: Instant) -> Scan {
        let (mut wanted, unread_groups) = self.wanted(&sources, deadline).await;
        let mut widened = false;
        if let Some(id) = &self.asked_about {
            widened = id.subscription().is_none_or(|subscription| wanted.subscriptions.insert(subscription.to_owned()));
            wanted.declared.insert(id.clone());
        }
        let mut failure = no_state_read(&sources);
        let live::Seen { mut live, may_lag } = self.observe(&wanted, deadline).await.unwrap_or_else(|error| {
            let problem = Problem::new(Reason::Malformed, format!("{error:#}"));
            failure.get_or_insert_with(|| problem.detail.clone());
            let gaps =
                wanted.subscriptions.iter().map(|subscription| Gap::new(subscription, None, problem.clone())).collect();
            let live = Observation { subscriptions: wanted.subscriptions.clone(), gaps, ..Observation::default() };
            live::Seen { live, may_lag: false }
        });
        live.unusable.extend(unread_groups);
        observe::services::read(&self.config, &self.azure, &wanted, deadline, &mut live).await;
        let replacements = block_in_place(|| read_plans(&self.config.plans, &mut live.unusable));
        let mut inputs = Inputs { sources, replacements, live, now: Timestamp::now() };
        let mut report = block_in_place(|| compare(&inputs, &self.config));
        if may_lag {
            report = self.confirm(report, &mut inputs, &wanted, deadline).await;
        }
        block_in_place(|| {
            if let Some(baseline) = &self.baseline {
                baseline.apply(&mut report);
            }
            advise(&inputs, &self.config.prices, &mut report);
            Scan { report, inputs, failure, widened }
        })
    }
}

fn open(path: impl AsRef<Path>) -> (String, Result<File, Problem>) {
    let path = path.as_ref();
    (path.display().to_string(), input::open(path))
}

fn read_plans(paths: &[PathBuf], unusable: &mut Vec<(String, Problem)>) -> Vec<Replacement> {
    let mut replacements = Vec::new();
    for (name, file) in paths.iter().map(open) {
        match file.and_then(|file| plan::replacements(file, &name)) {
            Ok(found) => replacements.extend(found),
            Err(problem) => unusable.push((name, problem)),
        }
    }
    replacements
}

fn no_state_read(sources: &[Source]) -> Option<String> {
    let causes = sources.iter().map(|source| match &source.content {
        Content::Unreadable(problem) => Some(format!("\n  {}: {problem}", source.name)),
        _ => None,
    });
    Some(format!("no state could be read:{}", causes.collect::<Option<String>>()?))
}
