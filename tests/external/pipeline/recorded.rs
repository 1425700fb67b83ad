//! Replies of real Azure and states of real users. The harness searches every output for their secrets.

use std::collections::BTreeSet;

use serde_json::json;
use standin::{Azure, Estate, Reply, Report, ids};

use super::*;

/// Scans one live file, with a state that touches each of its subscriptions and owns nothing in the file.
fn scan_live(live: &Value) -> Report {
    let bodies = live.get("value").or(live.get("data")).unwrap_or(live).as_array().unwrap();
    let subscriptions: BTreeSet<_> = bodies
        .iter()
        .filter_map(|body| body["id"].as_str()?.strip_prefix("/subscriptions/")?.split('/').next())
        .chain([standin::SUBSCRIPTION])
        .collect();
    let mut mine = Estate::default();
    for (number, subscription) in subscriptions.iter().enumerate() {
        let id = format!("/subscriptions/{subscription}/resourceGroups/mine");
        mine.declare(&format!("azurerm_resource_group.g{number}"), json!({"id": id}))
            .add(&id, json!({"properties": {}}));
    }
    let azdrift = azdrift();
    azdrift.write("real.json", live.to_string()).scan_estate(&mine, &["--live", "real.json", "--whole-subscriptions"])
}

fn recorded(file: &str) -> Value {
    read_json(&tools::shared(&format!("real/{file}.json")))
}

#[test]
fn every_recorded_body_is_read_and_its_clusters_are_found() {
    for file in shared_files("real/arm", "") {
        let findings = scan_live(&read_json(&file)).findings();
        assert!(!findings.iter().any(|line| line.starts_with("critical")), "{}: {findings:?}", name(&file));
        if name(&file).starts_with("cluster") && !name(&file).contains("creating") {
            assert!(findings.iter().any(|line| line.contains(" unmanaged ")), "{}: {findings:?}", name(&file));
        }
    }
    let detached = scan_live(&recorded("arm/public-ip-detached"));
    assert_eq!(detached.findings(), ["warning orphaned_public_ip asotest-publicip-qxtjky"]);
}

#[test]
fn flattened_az_output_and_resource_graph_rows_are_live_files() {
    let cluster = scan_live(&recorded("other/az-cli-cluster-pools-public-ip"));
    assert_eq!(cluster.findings(), ["warning unmanaged recordingbotcluster"]);
    let balancer = scan_live(&recorded("other/az-cli-kubernetes-lb"));
    assert_eq!(balancer.list("ownership")[0]["usage"], "in_use");
    scan_live(&recorded("other/az-cli-apiserver-subnet")).assert_clean();
    scan_live(&recorded("other/resource-graph-object-array")["body"]).assert_clean();
}

#[test]
fn every_real_state_is_read_or_refused_by_name_with_its_reason() {
    let (azure, azdrift) = (Azure::start(), azdrift());
    let azdrift = azdrift.against(&azure);
    for file in shared_files("real/state", "") {
        let run =
            standin::Run::of(&mut azdrift.connected(&["scan", "--format", "json", "--state", file.to_str().unwrap()]));
        let reason = match name(&file).split('-').next() {
            Some("format3") => "state format 3",
            Some("plan") => "it is a plan",
            _ => {
                // The stand-in does not know their subscriptions, which must not make anything missing.
                let report = run.report();
                assert_eq!((&report.list("sources")[0]["status"], report.code), (&json!("ok"), 3), "{}", name(&file));
                assert!(report.json["coverage"]["not_checked"].as_u64() > Some(0), "{}", name(&file));
                continue;
            }
        };
        assert!(run.code == 1 && run.stderr.contains(name(&file)) && run.stderr.contains(reason), "{}", run.stderr);
    }
}

#[test]
fn of_the_recorded_refusals_only_a_404_makes_a_resource_missing() {
    let azure = Azure::start();
    let mut estate = Estate::healthy();
    estate.declare("azurerm_public_ip.ip", json!({"id": ids::network(ids::GROUP, "publicIPAddresses/ip")}));
    azure.load(estate.bodies.clone());
    let azdrift = azdrift().against(&azure);
    azdrift.write_estate(&estate).write("azdrift.yaml", "states: [main.tfstate]\nazure: {retries: 0}");
    for file in shared_files("real/other", "4") {
        let recording = read_json(&file);
        let refusal = Reply::json(recording["status"].as_u64().unwrap().try_into().unwrap(), &recording["body"]);
        let wanted = match refusal.status {
            404 => (vec!["critical missing ip".to_owned()], vec![]),
            403 => (vec![], vec!["forbidden ip".to_owned()]),
            _ => (vec![], vec!["throttled ip".to_owned()]),
        };
        azure.reply_to("/ip", refusal);
        let report = azdrift.scan(&["--config", "azdrift.yaml"]);
        assert_eq!((report.findings(), report.unknown()), wanted, "{}", name(&file));
    }
}
