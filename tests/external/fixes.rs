//! Real Terraform judges the blocks that azdrift writes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use standin::{Azure, EVERY_TYPE_TF, Estate, Report, Run, SUBSCRIPTION, Terraform, tools};

use crate::support::azdrift;

fn id(rest: &str) -> String {
    format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/rg-estate/providers/{rest}")
}

/// The snippets that declare whole resources.
fn blocks(report: &Report) -> Vec<String> {
    let fixes = report.list("findings").iter().flat_map(|finding| finding["fixes"].as_array().unwrap());
    let snippets = fixes.flat_map(|fix| fix["steps"].as_array().unwrap()).filter_map(|step| step["hcl"].as_str());
    snippets.filter(|hcl| hcl.contains("resource \"")).map(str::to_owned).collect()
}

fn assert_only_imports(terraform: &Terraform, at_least: usize) {
    let plan = terraform.plan();
    let changes = || plan["resource_changes"].as_array().unwrap().iter().map(|entry| &entry["change"]);
    assert!(changes().all(|change| change["actions"] == json!(["no-op"])), "{}", terraform.run(&["plan"]));
    assert!(changes().filter(|change| change["importing"].is_object()).count() >= at_least);
}

fn state_without_azure() -> String {
    Estate::default().declare("random_id.a", json!({"id": "a"})).state()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn what_was_added_by_hand_imports_with_no_change_and_is_no_longer_reported() {
    let azure = Azure::start();
    let terraform = Terraform::new(&azure, EVERY_TYPE_TF);
    terraform.init().apply();
    let hostile = "=<b>\"q\" $(id) ${x} $${x} %{if} %%{y} %${z} $%{z} $$${z} \\b \u{8}\u{c}\u{1b}[2J\u{202e} `|`\n";
    let tags = json!({hostile: hostile, "for": "null"});
    let pools = id("Microsoft.ContainerService/managedClusters/aks-estate/agentPools");
    let subnet =
        azure.get(&format!("{pools}/work")).unwrap()["properties"]["vnetSubnetID"].as_str().unwrap().to_owned();
    azure.deploy(json!({"id": format!("{pools}/hotfix"), "properties": {
        "vmSize": "Standard_E8ds_v5", "count": 3, "mode": "User", "osType": "Linux", "type": "VirtualMachineScaleSets",
        "enableAutoScaling": true, "minCount": 0, "maxCount": 9, "availabilityZones": ["2", "1"], "tags": tags,
        "vnetSubnetID": subnet.replace("resourceGroups", "resourcegroups"), "maxPods": 60, "osDiskType": "Ephemeral",
        "nodeLabels": {"a.io/b": "c"}, "nodeTaints": ["a=b:NoSchedule"], "enableFIPS": true, "enableNodePublicIP": true,
        "upgradeSettings": {"maxSurge": "33%", "maxUnavailable": "0", "drainTimeoutInMinutes": 30},
        "kubeletConfig": {"cpuManagerPolicy": "static", "cpuCfsQuota": false, "podMaxPids": 500},
        "linuxOSConfig": {"sysctls": {"vmMaxMapCount": 262_144, "netIpv4IpLocalPortRange": "32000 60000"}},
        "networkProfile": {"allowedHostPorts": [{"protocol": "UDP", "portStart": 53, "portEnd": 54}]},
    }}));
    azure.deploy(json!({"id": format!("{pools}/spot"), "properties": {
        "vmSize": "Standard_D2s_v5", "count": 0, "mode": "User", "osType": "Linux", "type": "VirtualMachineScaleSets",
        "scaleSetPriority": "Spot", "scaleSetEvictionPolicy": "Delete", "spotMaxPrice": 0.25,
    }}));
    let (address, balancer) =
        (id("Microsoft.Network/publicIPAddresses/1.pip"), id("Microsoft.Network/loadBalancers/test"));
    azure.deploy(json!({
        "id": address, "location": "westeurope", "sku": {"name": "Standard"}, "zones": ["1"], "tags": tags,
        "properties": {"publicIPAllocationMethod": "Static", "dnsSettings": {"domainNameLabel": "test"}},
    }));
    let part = |path: &str| json!({"id": format!("{balancer}/{path}")});
    azure.deploy(json!({"id": balancer, "location": "westeurope", "sku": {"name": "Standard"}, "properties": {
        "frontendIPConfigurations": [{"name": "public", "properties": {"publicIPAddress": {"id": address}}}],
        "backendAddressPools": [{"name": "web", "properties": {}}],
        "probes": [{"name": "web", "properties": {"protocol": "Http", "port": 80, "requestPath": "/", "intervalInSeconds": 5, "numberOfProbes": 2, "probeThreshold": 1}}],
        "loadBalancingRules": [{"name": "web", "properties": {
            "protocol": "Tcp", "frontendPort": 80, "backendPort": 8080, "probe": part("probes/web"), "idleTimeoutInMinutes": 4, "loadDistribution": "Default",
            "frontendIPConfiguration": part("frontendIPConfigurations/public"), "backendAddressPools": [part("backendAddressPools/web")],
        }}],
    }}));
    let top_level = |kind: &str| {
        azure
            .bodies()
            .into_iter()
            .find(|body| body["type"] == kind && body["id"].as_str().unwrap().contains("/rg-estate/"))
            .unwrap()["id"]
            .clone()
    };
    let [network, table, group] = ["virtualNetworks", "routeTables", "networkSecurityGroups"]
        .map(|kind| top_level(&format!("Microsoft.Network/{kind}")));
    for (parent, path, properties) in [
        (
            &network,
            "subnets/hand",
            json!({"addressPrefix": "10.200.0.0/24", "routeTable": {"id": table}, "serviceEndpoints": [{"service": "Microsoft.Sql"}]}),
        ),
        (
            &table,
            "routes/hand",
            json!({"addressPrefix": "10.9.0.0/16", "nextHopType": "VirtualAppliance", "nextHopIpAddress": "10.0.0.4"}),
        ),
        (
            &group,
            "securityRules/hand",
            json!({
                "access": "Allow", "direction": "Inbound", "protocol": "Tcp", "priority": 999, "description": hostile, "sourcePortRange": "*",
                "sourceAddressPrefix": "*", "destinationAddressPrefixes": ["10.0.0.1", "10.0.0.2"], "destinationPortRanges": ["22", "3389"],
            }),
        ),
    ] {
        azure.deploy(json!({"id": format!("{}/{path}", parent.as_str().unwrap()), "properties": properties}));
    }

    let azdrift = azdrift().against(&azure);
    let scan = || azdrift.scan(&["--state", terraform.state_path().to_str().unwrap()]);
    let is_stray = |line: &&String| line.contains("extra_node_pool") || line.contains("changed");
    let before = scan();
    assert_eq!(before.findings().iter().filter(is_stray).count(), 5, "{:?}", before.findings());
    terraform.write("adopted.tf", &blocks(&before).join("\n"));
    assert_only_imports(&terraform, 11);
    terraform.apply();
    let after = scan();
    assert_eq!(after.findings().iter().filter(is_stray).count(), 0, "{:?}", after.findings());
    assert_eq!(blocks(&after), [""; 0]);
}

#[test]
fn an_unmanaged_cluster_imports_with_its_pools_and_no_change() {
    let azure = Azure::start();
    Terraform::new(&azure, EVERY_TYPE_TF).init().apply();
    let azdrift = azdrift().against(&azure);
    azdrift.write("empty.tfstate", state_without_azure());
    let report = azdrift.scan(&["--state", "empty.tfstate", "--subscription", SUBSCRIPTION, "--whole-subscriptions"]);
    let adopted = blocks(&report).join("\n");
    assert!(adopted.contains("resource \"azurerm_kubernetes_cluster\""), "{adopted}");
    assert_only_imports(Terraform::new(&azure, &adopted).init(), 4);
}

/// Each estate is scanned with its states, and without any, so that all of it is up for adoption.
#[test]
fn every_block_for_every_scenario_and_recorded_reply_validates() {
    let azdrift = azdrift();
    azdrift.write("empty.tfstate", state_without_azure());
    let scenarios = files(&tools::shared("scenarios")).into_iter().map(|folder| folder.join("azure.json"));
    let mut snippets = BTreeSet::new();
    for live in scenarios.filter(|file| file.exists()).chain(files(&tools::shared("real/arm"))) {
        let text = std::fs::read_to_string(&live).unwrap();
        let Some(subscription) = text.split("\"/subscriptions/").nth(1).and_then(|rest| rest.get(..36)) else {
            continue;
        };
        let states = files(live.parent().unwrap())
            .into_iter()
            .filter(|file| file.extension().is_some_and(|end| end == "tfstate"));
        for states in [states.collect(), Vec::new()] {
            let mut command =
                azdrift.command(&["scan", "--format", "json", "--state", "empty.tfstate", "--whole-subscriptions"]);
            command.args(["--subscription", subscription, "--live"]).arg(&live);
            for state in states {
                command.arg("--state").arg(state);
            }
            let run = Run::of(&mut command);
            // Some recorded replies are errors, or hold no resource.
            if run.code != 1 {
                snippets.extend(blocks(&run.report()));
            }
        }
    }
    assert!(snippets.len() > 30, "{}", snippets.len());

    // Labels repeat from one estate to the next, so each snippet gets a number in its own.
    let azure = Azure::start();
    let terraform = Terraform::new(&azure, "");
    for (number, snippet) in snippets.iter().enumerate() {
        let numbered = snippet.lines().map(|line| match line {
            _ if line.starts_with("resource ") => line.replacen("\" \"", &format!("\" \"n{number}_"), 1),
            _ if line.starts_with("variable ") => line.replacen('"', &format!("\"n{number}_"), 1),
            _ if line.starts_with("  to = ") || line.contains(" = var.") => {
                line.replacen('.', &format!(".n{number}_"), 1)
            }
            _ => line.to_owned(),
        });
        terraform.write(&format!("n{number}.tf"), &numbered.collect::<Vec<_>>().join("\n"));
    }
    let verdict: Value =
        serde_json::from_slice(&terraform.init().command().args(["validate", "-json"]).output().unwrap().stdout)
            .unwrap();
    let faults = verdict["diagnostics"].as_array().unwrap().iter();
    let faults: BTreeSet<_> =
        faults.map(|fault| format!("{} {} {}", fault["summary"], fault["detail"], fault["snippet"]["code"])).collect();
    assert!(faults.is_empty() && verdict["valid"] == true, "{faults:#?}");
}
