//! Pushes to a real Alertmanager.

use serde_json::{Value, json};
use standin::Estate;

use super::stack::Alertmanager;
use crate::support::azdrift;

#[test]
fn alertmanager_gets_an_alert_that_is_renewed_and_ends_with_its_finding() {
    let (azdrift, alertmanager) = (azdrift(), Alertmanager::start());
    let config = json!({
        "states": [{"source": "main.tfstate"}], "live": ["azure.json"],
        "daemon": {"schedule": "* * * * * *", "external_url": "https://drift.example"},
        "notify": [{"type": "alertmanager", "url": format!("http://{}", alertmanager.address())}],
    });
    azdrift.write("config.yaml", config.to_string()).write_estate(Estate::healthy().add_pool("hotfix", json!({})));
    let daemon = azdrift.daemon(&["--config", "config.yaml"]);
    let id = daemon.report().finding("extra_node_pool")["id"].as_str().unwrap().to_owned();

    let first = alertmanager.alerts_once(|alerts| alerts.len() == 1).remove(0);
    let labels = ["alertname", "id", "severity", "cluster"].map(|name| first["labels"][name].clone());
    assert_eq!(labels, ["AzdriftFinding", &id, "warning", "aks"]);
    assert_eq!(first["generatorURL"], format!("https://drift.example/findings/{id}"));
    let renewed = alertmanager.alerts_once(|alerts| alerts[0]["endsAt"].as_str() > first["endsAt"].as_str());
    assert_eq!((renewed.len(), &renewed[0]["startsAt"]), (1, &first["startsAt"]));

    azdrift.write_estate(&Estate::healthy());
    alertmanager.alerts_once(<[Value]>::is_empty);
}
