use serde_json::Value;
use standin::Reply;

use crate::support::*;

const RELOADED: &str = "azdrift_config_last_reload_successful";

#[test]
fn sigterm_stops_it_cleanly_between_scans() {
    let (_azure, azdrift) = served(&drifted(), "");
    let daemon = azdrift.daemon(&CONFIG);
    daemon.report();
    daemon.process.signal("TERM");
    assert!(daemon.process.wait_for_exit().success());
}

#[test]
fn sigterm_does_not_wait_for_a_scan_that_hangs() {
    let (azure, azdrift) = served(&drifted(), "scan: {deadline: 1h}\nazure: {request_timeout: 1h}");
    azure.intercept(|_, _| Reply::hang());
    let daemon = azdrift.daemon(&CONFIG);
    daemon.wait_until(|_| !azure.requests().is_empty());
    daemon.process.signal("TERM");
    assert!(daemon.process.wait_for_exit().success());
}

#[test]
fn sighup_takes_a_good_configuration_and_keeps_the_old_one_over_a_bad_one() {
    let (_azure, azdrift) = served(&drifted(), "");
    let azdrift = azdrift.env("AZDRIFT_LOG", "trace");
    let daemon = azdrift.daemon(&[CONFIG, EVERY_SECOND].concat());
    daemon.report();

    azdrift
        .write("azdrift.yaml", "states: [main.tfstate]\ndaemon:\n  schedule: 'https://127.0.0.1/a/c?sv=1&sig=CANARY'");
    daemon.process.signal("HUP");
    daemon.wait_until(|daemon| daemon.metric(RELOADED, &[]) == Some(0.0));
    assert_eq!(daemon.next_report().findings(), [DRIFT]);

    azdrift.write("azdrift.yaml", "states: [main.tfstate]\nignore: [{match: {attribute: max_count}, reason: Sale}]");
    daemon.process.signal("HUP");
    daemon.wait_until(|daemon| daemon.report().findings().is_empty());
    assert_eq!(daemon.metric(RELOADED, &[]), Some(1.0));

    daemon.process.signal("TERM");
    daemon.process.wait_for_exit();
    let events: Vec<Value> = daemon.log().lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    let refusal = events.iter().find(|event| event["level"] == "ERROR").unwrap();
    assert!(refusal["error"].as_str().unwrap().contains("line 3"), "{refusal}");
}
