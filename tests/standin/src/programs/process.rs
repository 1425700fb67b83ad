use std::net::TcpListener;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

/// Generous, since a build may be taking both cores.
const PATIENCE: Duration = Duration::from_secs(120);

/// A loopback port that was free a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").and_then(|socket| socket.local_addr()).expect("a free loopback port").port()
}

/// A background program, which is killed when dropped.
pub struct Process {
    child: Mutex<Child>,
    name: String,
    log: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let name = command.get_program().display().to_string();
        let log = NamedTempFile::new().unwrap();
        let output = || log.as_file().try_clone().unwrap();
        let child = command.stdin(Stdio::null()).stdout(output()).stderr(output()).spawn();
        Self { child: Mutex::new(child.unwrap_or_else(|error| panic!("cannot start {name}: {error}"))), name, log }
    }

    /// Polls `ready`, and panics with the program's output if it exits or takes too long.
    pub fn wait_until(&self, mut ready: impl FnMut() -> bool) {
        self.poll(|| ready().then_some(()));
    }

    /// As [`Self::wait_until`], for a value.
    pub fn poll<T>(&self, mut ready: impl FnMut() -> Option<T>) -> T {
        self.patiently(|| {
            let value = ready();
            if let Some(status) = self.status().filter(|_| value.is_none()) {
                panic!("{} ended with {status}:\n{}", self.name, self.output());
            }
            value
        })
    }

    pub fn id(&self) -> u32 {
        self.child.lock().unwrap().id()
    }

    /// Sends a signal by name, such as `HUP`.
    pub fn signal(&self, name: &str) {
        let id = self.id();
        assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {id}")]).status().unwrap().success());
    }

    pub fn wait_for_exit(&self) -> ExitStatus {
        self.patiently(|| self.status())
    }

    fn status(&self) -> Option<ExitStatus> {
        self.child.lock().unwrap().try_wait().unwrap()
    }

    fn patiently<T>(&self, mut ready: impl FnMut() -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            if let Some(value) = ready() {
                return value;
            }
            assert!(start.elapsed() < PATIENCE, "{} was not ready in {PATIENCE:?}:\n{}", self.name, self.output());
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Both streams so far.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let child = self.child.get_mut().unwrap_or_else(PoisonError::into_inner);
        let _ = child.kill();
        let _ = child.wait();
    }
}
