//! Drives the azdrift binary as its users do.

mod daemon;
mod estate;
mod report;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use daemon::Daemon;
pub use estate::{Estate, ids};
pub use report::Report;
use tempfile::TempDir;

use crate::Handle;

/// The binary in a folder of its own, with an empty environment: no credential of the machine can be picked up.
pub struct Azdrift {
    binary: PathBuf,
    folder: TempDir,
    env: Vec<(String, String)>,
    input_flags: Vec<OsString>,
    shell: Option<String>,
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Azdrift {
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        Self {
            binary: binary.into(),
            folder: TempDir::new().unwrap(),
            env: Vec::new(),
            input_flags: Vec::new(),
            shell: None,
        }
    }

    /// Points [`Self::scan`] and [`Self::daemon`] at the stand-in, signed in.
    pub fn against(mut self, azure: &Handle) -> Self {
        self.env.extend(azure.env().into_iter().map(|(name, value)| (name.to_owned(), value)));
        self.input_flags.extend([
            "--arm-endpoint".into(),
            azure.url().into(),
            "--ca-file".into(),
            azure.ca_file().into(),
        ]);
        self
    }

    pub fn without_env(mut self, prefix: &str) -> Self {
        self.env.retain(|(name, _)| !name.starts_with(prefix));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// A shell command, such as `ulimit -f 8`, to run in its process before each start.
    pub fn set_shell(&mut self, command: Option<&str>) -> &Self {
        self.shell = command.map(str::to_owned);
        self
    }

    /// Its working folder.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Replaces a file in the working folder at once, so that a running daemon never reads half of it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let (path, part) = (self.folder().join(name), self.folder().join(".part"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&part, content).unwrap();
        std::fs::rename(part, path).unwrap();
        self
    }

    /// Writes a shell script that can be run.
    pub fn write_script(&self, name: &str, script: &str) -> &Self {
        self.write(name, format!("#!/bin/sh\n{script}\n"));
        #[cfg(unix)]
        std::fs::set_permissions(self.folder().join(name), std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .unwrap();
        self
    }

    /// Writes `main.tfstate` and `azure.json`.
    pub fn write_estate(&self, estate: &Estate) -> &Self {
        self.write("main.tfstate", estate.state()).write("azure.json", estate.live())
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        if let Some(shell) = &self.shell {
            command = Command::new("/bin/sh");
            command.args(["-ec", &format!("{shell}; exec \"$0\" \"$@\"")]).arg(&self.binary);
        }
        command.args(args).current_dir(self.folder()).env_clear().envs(self.env.iter().cloned()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// A command that reads Azure, with the stand-in's flags if there is one.
    pub fn connected(&self, args: &[&str]) -> Command {
        let mut command = self.command(args);
        command.args(&self.input_flags);
        command
    }

    /// `scan --format json`, which must give a report.
    pub fn scan(&self, args: &[&str]) -> Report {
        Run::of(self.connected(&["scan", "--format", "json"]).args(args)).report()
    }

    /// Writes the estate, and scans it from its files.
    pub fn scan_estate(&self, estate: &Estate, args: &[&str]) -> Report {
        self.write_estate(estate).scan(&[&["--state", "main.tfstate", "--live", "azure.json"], args].concat())
    }

    /// `run` on a free port, once it is listening.
    pub fn daemon(&self, args: &[&str]) -> Daemon {
        Daemon::start(self.connected(&["run", "--listen", "127.0.0.1:0", "--log-format", "json"]).args(args))
    }
}

impl Run {
    /// Every secret in the tests contains `CANARY`, and no run may print one.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        assert_no_secret(&stdout);
        assert_no_secret(&stderr);
        Self { code: output.status.code().unwrap_or_else(|| panic!("it was killed:\n{stderr}")), stdout, stderr }
    }

    pub fn report(&self) -> Report {
        let json = serde_json::from_str(&self.stdout);
        Report {
            code: self.code,
            json: json.unwrap_or_else(|_| panic!("exit {} and no report:\n{}", self.code, self.stderr)),
        }
    }
}

fn assert_no_secret(output: &str) {
    assert!(!output.contains("CANARY"), "a secret got out:\n{output}");
}
