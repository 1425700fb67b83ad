//! The daemon while its wall clock jumps, through libfaketime. The monotonic clock runs on, as it does under NTP.

use std::process::Command;

use serde_json::json;
use standin::{Azure, Estate, Reply, tools};

use crate::support::azdrift;

const DRIFT: [&str; 1] = ["warning changed apps max_count"];
const YEAR: i64 = 365 * 24 * 3600;

#[test]
fn a_clock_jump_invents_nothing_loses_nothing_and_stops_no_scan() {
    let mut estate = Estate::healthy();
    estate.pool("apps")["maxCount"] = json!(9);
    let azure = Azure::holding(&estate);
    azure.put_blob("acct/state/aks", estate.state());

    let mut library = Command::new(tools::program("faketime"));
    let library = library.args(["-m", "-f", "+0", "sh", "-c", "echo \"$LD_PRELOAD\""]).output().unwrap().stdout;
    let azdrift = azdrift()
        .against(&azure)
        .env("LD_PRELOAD", String::from_utf8(library).unwrap().trim())
        .env("FAKETIME_TIMESTAMP_FILE", "clock")
        .env("FAKETIME_NO_CACHE", "1")
        .env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
    let config = json!({"states": [format!("{}/acct/state", azure.url())], "azure": {"retries": 0}});
    azdrift.write("clock", "+0").write("config", config.to_string());
    let daemon = azdrift.daemon(&["--config", "config", "--data-dir", "data", "--schedule", "* * * * * *"]);
    assert_eq!(daemon.report().findings(), DRIFT);

    for offset in [2 * YEAR, -2 * YEAR, 0] {
        // The jump comes during an outage, and the sign-in after it sees the new time.
        azure.intercept(|_, _| Reply::new(503));
        azdrift.write("clock", format!("{offset:+}"));
        let report = daemon.next_report();
        assert_eq!((report.findings(), report.unknown().is_empty()), (DRIFT.map(String::from).into(), false));
        let scanned_at: jiff::Timestamp = report.json["scanned_at"].as_str().unwrap().parse().unwrap();
        let skew = scanned_at.as_second() - jiff::Timestamp::now().as_second();
        assert!((skew - offset).abs() < 3600, "the clock did not jump");

        azure.clear_intercepts();
        azure.revoke_tokens();
        daemon.wait_until(|daemon| daemon.report().unknown().is_empty());
        let report = daemon.next_report();
        assert_eq!((report.findings(), report.list("closed")), (DRIFT.map(String::from).into(), &[][..]));
        assert_eq!(report.finding("changed")["stale"], false);
    }
    assert!(!daemon.log().contains("\"ERROR\""), "{}", daemon.log());
}
