//! What the Helm chart renders.

use std::process::Command;

use serde_json::{Value, json};
use standin::{CLIENT_ID, Run, TENANT, tools};

use crate::support::{azdrift, deploy, read, succeed};

pub fn least() -> Value {
    json!({
        "image": {"repository": "registry.example/azdrift"},
        "config": {"states": [{"source": "https://account.blob.core.windows.net/tfstate"}]},
    })
}

pub fn everything() -> Value {
    let mut values = json!({
        "workloadIdentity": {"clientId": CLIENT_ID, "tenantId": TENANT},
        "token": {"secretName": "web"},
        "shards": 3,
        "persistence": {"enabled": true, "storageClass": "managed-csi"},
        "networkPolicy": {"enabled": true, "from": [{"podSelector": {}}], "extraEgress": [{"ports": [{"port": 3128}]}]},
        "serviceMonitor": {"enabled": true, "labels": {"release": "monitoring"}},
        "prometheusRule": {"enabled": true, "labels": {"release": "monitoring"}},
        "dashboard": {"enabled": true},
        "env": [{"name": "AZDRIFT_LOG", "value": "debug"}],
        "volumes": [{"name": "sas", "secret": {"secretName": "sas"}}],
        "volumeMounts": [{"name": "sas", "mountPath": "/secrets"}],
        "podLabels": {"team": "platform"},
        "podAnnotations": {"note": "a: b"},
        "nodeSelector": {"pool": "system"},
        "tolerations": [{"key": "CriticalAddonsOnly", "operator": "Exists"}],
        "priorityClassName": "system-cluster-critical",
        "image": {"repository": "registry.example/azdrift", "digest": format!("sha256:{:064}", 0), "pullSecrets": [{"name": "pull"}]},
        "config": least()["config"],
    });
    values["config"]["kubernetes"] = json!({"clusters": [{"cluster": "aks", "in_cluster": true}]});
    values["config"]["metrics"] = json!({"max_finding_series": 2_000_000});
    values
}

/// Helm on the chart, with no cluster unless `args` name one.
pub fn helm(args: &[&str], values: &Value) -> Run {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("values.json");
    std::fs::write(&file, values.to_string()).unwrap();
    let mut helm = Command::new(tools::program("helm"));
    Run::of(helm.env_clear().env("HOME", home.path()).args(args).arg(deploy("helm/azdrift")).arg("--values").arg(file))
}

fn render(values: &Value) -> Vec<Value> {
    let run = helm(&["template", "azdrift"], values);
    assert_eq!(run.code, 0, "{}", run.stderr);
    serde_saphyr::from_multiple(&run.stdout).unwrap()
}

fn object(objects: &[Value], kind: &str, name: &str) -> Value {
    let found = objects.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("no {kind} {name}")).clone()
}

fn pod(objects: &[Value]) -> Value {
    object(objects, "StatefulSet", "azdrift")["spec"]["template"].take()
}

#[test]
fn the_chart_passes_lint_and_names_this_version() {
    for values in [least(), everything()] {
        let run = helm(&["lint", "--strict"], &values);
        assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
    }
    let image = format!("registry.example/azdrift:{}", env!("CARGO_PKG_VERSION"));
    assert_eq!(pod(&render(&least()))["spec"]["containers"][0]["image"], image);
}

#[test]
fn values_that_cannot_work_are_refused_by_name() {
    for (set, cause) in [
        ("image.repository=", "/image/repository"),
        ("shards=0", "/shards"),
        ("shard=2", "'shard'"),
        ("workloadIdentity.clientId=azdrift", "/workloadIdentity/clientId"),
        ("config.daemon.listen=127.0.0.1:1", "/config/daemon/listen"),
        ("config.states[0].source=https://account.blob.core.windows.net/tfstate?sig=CANARY", "holds a SAS"),
    ] {
        let run = helm(&["template", "azdrift", "--set", set], &least());
        assert!(run.code != 0 && run.stderr.contains(cause), "{set}: {}", run.stderr);
    }
}

#[test]
fn the_rendered_configuration_and_arguments_pass_check_config() {
    for values in [least(), everything()] {
        let (objects, azdrift) = (render(&values), azdrift());
        let config = object(&objects, "ConfigMap", "azdrift");
        azdrift.write("etc/azdrift/azdrift.yaml", config["data"]["azdrift.yaml"].as_str().unwrap());
        let args: Vec<String> = serde_json::from_value(pod(&objects)["spec"]["containers"][0]["args"].take()).unwrap();
        assert_eq!(args[0], "run");
        assert_eq!(args.contains(&"--shard=$(POD_INDEX)/3".to_owned()), values["shards"] == 3);
        // As the kubelet would expand them for the last pod, with the working folder as the root.
        let flags = args[1..].iter().map(|arg| arg.replace("$(POD_INDEX)", "2").replace("=/", "="));
        succeed(azdrift.command(&["check-config"]).args(flags));
    }
}

#[test]
fn the_rules_and_the_dashboard_are_the_plain_files() {
    let objects = render(&everything());
    let rules = &object(&objects, "PrometheusRule", "azdrift")["spec"];
    assert_eq!(*rules, serde_saphyr::from_str::<Value>(&read(deploy("prometheus/alerts.yaml"))).unwrap());
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, rules.to_string()).unwrap();
    succeed(Command::new(tools::program("promtool")).args(["check", "rules"]).arg(file.path()));

    let dashboard = &object(&objects, "ConfigMap", "azdrift-dashboard")["data"]["azdrift.json"];
    assert_eq!(dashboard.as_str().unwrap().trim(), read(deploy("grafana/dashboard.json")).trim());
}

#[test]
fn every_alert_can_link_to_a_copy_of_the_runbooks() {
    let mut values = least();
    values["prometheusRule"] = json!({"enabled": true, "runbookUrl": "https://wiki.example/runbooks"});
    let rules = object(&render(&values), "PrometheusRule", "azdrift").to_string();
    let links = read(deploy("prometheus/alerts.yaml")).matches("runbook_url:").count();
    assert_eq!(rules.matches(r#""runbook_url":"https://wiki.example/runbooks#azdrift"#).count(), links);
}

#[test]
fn a_new_configuration_restarts_the_pods() {
    let mut changed = least();
    changed["config"]["daemon"] = json!({"schedule": "0 * * * *"});
    assert_eq!(pod(&render(&least())), pod(&render(&least())));
    assert_ne!(pod(&render(&least())), pod(&render(&changed)));
}

#[test]
fn the_pod_gets_its_identity_and_prometheus_gets_the_pods_token() {
    let objects = render(&everything());
    let pod = pod(&objects);
    assert_eq!(pod["metadata"]["labels"]["azure.workload.identity/use"], "true");
    let account = object(&objects, "ServiceAccount", pod["spec"]["serviceAccountName"].as_str().unwrap());
    assert_eq!(account["metadata"]["annotations"]["azure.workload.identity/client-id"], CLIENT_ID);

    let env = pod["spec"]["containers"][0]["env"].as_array().unwrap();
    let token = &env.iter().find(|entry| entry["name"] == "AZDRIFT_TOKEN").unwrap()["valueFrom"]["secretKeyRef"];
    let monitor = object(&objects, "ServiceMonitor", "azdrift");
    assert_eq!(monitor["spec"]["endpoints"][0]["authorization"]["credentials"], *token);
}

#[test]
fn a_network_policy_without_peers_admits_no_one() {
    let mut values = least();
    values["networkPolicy"] = json!({"enabled": true});
    let policy = &object(&render(&values), "NetworkPolicy", "azdrift")["spec"];
    assert_eq!((&policy["policyTypes"][0], &policy["ingress"]), (&json!("Ingress"), &Value::Null));
}
