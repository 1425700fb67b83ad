use serde_json::{Value, json};
use standin::{Estate, Report, Run, ids};

use super::{deploy, listed, moved};
use crate::azdrift;

const HUB: usize = 0;

/// A hub, five spokes with a pool on one of its subnets, and four subscriptions on their own. Each has some drift.
fn company() -> Vec<Estate> {
    let mut estates = vec![Estate::healthy(); 10];
    for spoke in 1..=5 {
        let name = format!("spoke{spoke}");
        let subnet = moved(&ids::subnet(&name), HUB);
        let table = moved(&ids::network(ids::GROUP, "routeTables/hub"), HUB);
        // Only the spoke's cluster explains the delegation, and only its being kubenet makes the lost table critical.
        let delegations =
            json!([{"name": "aks", "properties": {"serviceName": "Microsoft.ContainerService/managedClusters"}}]);
        let body = json!({"id": subnet, "name": name, "properties": {"addressPrefix": "10.0.8.0/24", "delegations": delegations}});
        estates[HUB].declare(&format!("azurerm_subnet.{name}"), json!({"id": subnet, "delegation": []}));
        estates[HUB].children(&ids::network(ids::GROUP, "virtualNetworks/vnet"), "subnets").push(body);
        if spoke % 2 == 0 {
            let association = json!({"id": subnet, "subnet_id": subnet, "route_table_id": table});
            estates[HUB].declare(&format!("azurerm_subnet_route_table_association.{name}"), association);
        }
        let estate = &mut estates[spoke];
        estate.attributes("azurerm_kubernetes_cluster_node_pool.apps")["vnet_subnet_id"] = subnet.clone().into();
        estate.pool("apps")["vnetSubnetID"] = subnet.into();
        estate.body(&ids::cluster())["properties"]["networkProfile"]["networkPlugin"] = "kubenet".into();
    }
    for estate in &mut estates {
        estate.add_pool("extra", json!({})).declare("azurerm_role_assignment.a", json!({"id": "/a/b"}));
    }
    estates
}

fn union(reports: &[Report], list: &str) -> Vec<String> {
    let mut entries: Vec<_> = reports.iter().flat_map(|report| report.list(list)).map(Value::to_string).collect();
    entries.sort();
    entries
}

#[test]
fn the_shards_add_up_to_the_single_scan_across_a_hub_network() {
    let (azure, azdrift) = deploy(&company());
    let no_services = format!("{}=services.json", moved(&ids::cluster(), 7));
    let args = ["--state", "states", "--kube", &no_services];
    let whole = [azdrift.write("services.json", r#"{"items": []}"#).scan(&args)];
    let on_the_hub = |lines: Vec<String>| lines.iter().filter(|line| line.contains(" spoke")).count();
    assert_eq!((on_the_hub(whole[0].findings()), on_the_hub(whole[0].expected())), (5, 5));
    listed(&azure);

    for count in [2, 3, 16] {
        let mut read = Vec::new();
        let scan = |index| {
            let report = azdrift.scan(&[args.as_slice(), &["--shard", &format!("{index}/{count}")]].concat());
            read.push(listed(&azure).len());
            report
        };
        let shards: Vec<_> = (0..count).map(scan).collect();
        for list in ["findings", "expected", "unknown", "ownership", "subscriptions"] {
            assert_eq!(union(&shards, list), union(&whole, list), "{list} of {count} shards");
        }
        for depth in ["compared", "existence_only", "not_checked"] {
            let total = |reports: &[Report]| {
                reports.iter().map(|report| report.json["coverage"][depth].as_u64().unwrap()).sum::<u64>()
            };
            assert_eq!(total(&shards), total(&whole), "{depth} of {count} shards");
        }
        assert!(read.iter().any(|subscriptions| *subscriptions < 10), "every shard read everything: {read:?}");
    }
}

#[test]
fn a_shard_outside_its_count_is_refused() {
    let run = azdrift().run(&["scan", "--state", "a", "--shard", "3/3"]);
    assert!(run.code == 1 && run.stderr.contains("INDEX/COUNT"), "{}", run.stderr);
}

#[test]
fn explain_shows_a_resources_findings_on_every_shard_and_only_one_has_it_in_scope() {
    let (_azure, azdrift) = deploy(&company());
    let pool = moved(&ids::pool("extra"), 8);
    let in_scope = ["0/2", "1/2"].map(|shard| {
        let args = ["explain", &pool, "--state", "states", "--shard", shard, "--format", "json"];
        let explained = Run::of(&mut azdrift.connected(&args)).report().json;
        assert_eq!(explained["findings"][0]["kind"], "extra_node_pool", "{shard}: {explained:#}");
        explained["resource"]["in_scope"].as_bool().unwrap()
    });
    assert_ne!(in_scope[0], in_scope[1]);
}
