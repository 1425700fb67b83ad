//! `azdrift run`: its scans, signals, metrics and pages.

mod access;
mod metrics;
mod pages;
mod scans;
mod signals;
mod systemd;

use standin::{Azdrift, Daemon, Estate};

use crate::support::{EVERY_SECOND, FILES};

/// A daemon on the estate's files, once it is ready.
fn serving(azdrift: &Azdrift, estate: &Estate, flags: &[&str]) -> Daemon {
    let daemon = azdrift.write_estate(estate).daemon(&[&FILES[..], &EVERY_SECOND, flags].concat());
    daemon.wait_until(|daemon| daemon.get("/readyz").status == 200);
    daemon
}
