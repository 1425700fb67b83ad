use serde_json::json;

use super::fixtures::*;

#[test]
fn each_selector_mutes_what_it_matches_and_is_listed_as_unused_otherwise() {
    let id = scan(&drifted()).finding("changed")["id"].clone();
    for (key, hit, miss) in [
        ("id", id, json!("abcdefabcdef")),
        ("kind", json!("changed"), json!("missing")),
        ("resource", json!("*/AGENTPOOLS/apps"), json!("*/agentPools/app")),
        ("source", json!("main.*"), json!("other.*")),
        ("address", json!(APPS), json!(CLUSTER)),
        ("attribute", json!("max_*"), json!("max")),
        ("tags", json!({"team": "sh*"}), json!({"team": "data"})),
    ] {
        let with = |value| scan_configured(&drifted(), json!({"ignore": [{"match": {key: value}, "reason": "why"}]}));
        let (hit, miss) = (with(hit), with(miss));
        hit.assert_clean();
        assert_eq!(hit.ignored(), ["changed apps max_count"], "{key}");
        assert_eq!((miss.code, &miss.json["idle_rules"]), (2, &json!([{"reason": "why", "expired": false}])), "{key}");
    }
}

#[test]
fn an_expired_rule_mutes_nothing_and_is_listed() {
    let until = |day| {
        scan_configured(&drifted(), json!({"ignore": [{"match": {"kind": "changed"}, "reason": "r", "expires": day}]}))
    };
    until("2999-01-01").assert_clean();
    let report = until("2020-01-01");
    assert_eq!((report.code, &report.json["idle_rules"][0]["expired"]), (2, &json!(true)));
}

#[test]
fn the_first_matching_severity_rule_wins_and_decides_the_exit_code() {
    let rules = [("min_count", "critical"), ("max_count", "info"), ("*", "critical")]
        .map(|(attribute, severity)| json!({"match": {"attribute": attribute}, "severity": severity}));
    let report = scan_configured(&drifted(), json!({"severities": rules}));
    assert_eq!((report.findings(), report.code), (vec!["info changed apps max_count".to_owned()], 0));
}
