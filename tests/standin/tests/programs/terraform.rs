use serde_json::{Value, json};
use standin::{Azure, EVERY_TYPE_TF, SUBSCRIPTION, Terraform};

fn id(rest: &str) -> String {
    format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/rg-estate/providers/{rest}")
}

/// The addresses in a plan's list that would change.
fn changing(list: &Value) -> Vec<&str> {
    let entries = list.as_array().into_iter().flatten();
    let changing = entries.filter(|entry| entry["change"]["actions"] != json!(["no-op"]));
    changing.map(|entry| entry["address"].as_str().unwrap()).collect()
}

#[test]
fn an_estate_of_every_type_applies_settles_shows_drift_and_imports() {
    let azure = Azure::start();
    let terraform = Terraform::new(&azure, EVERY_TYPE_TF);
    terraform.init().apply().refresh();
    assert!(terraform.state().to_string().contains("CANARY-key"));
    let plan = terraform.plan();
    assert_eq!(changing(&plan["resource_changes"]), [""; 0], "{}", terraform.run(&["plan"]));
    assert_eq!(changing(&plan["resource_drift"]), [""; 0]);

    let pool = id("Microsoft.ContainerService/managedClusters/aks-estate/agentPools/work");
    azure.edit(&pool, |pool| pool["properties"]["maxCount"] = json!(9));
    azure.edit(&id("Microsoft.Network/loadBalancers/lb-ingress/probes/https"), |probe| {
        probe["properties"]["port"] = json!(8443);
    });
    let drift = ["azurerm_kubernetes_cluster_node_pool.work", "azurerm_lb_probe.https"];
    assert_eq!(changing(&terraform.refresh_only_plan()["resource_drift"]), drift);
    terraform.apply();
    assert_eq!(azure.get(&pool).unwrap()["properties"]["maxCount"], 5);

    // Import blocks bring every resource in at once.
    let mut imports = String::new();
    for resource in terraform.state()["resources"].as_array().unwrap() {
        let [kind, name] = ["type", "name"].map(|field| resource[field].as_str().unwrap());
        let id = &resource["instances"][0]["attributes"]["id"];
        imports += &format!("import {{\n  to = {kind}.{name}\n  id = {id}\n}}\n");
    }
    let adopter = Terraform::new(&azure, EVERY_TYPE_TF);
    adopter.write("imports.tf", &imports);
    let plan = adopter.init().plan();
    let changes = plan["resource_changes"].as_array().unwrap();
    assert_eq!(changes.len(), EVERY_TYPE_TF.matches("resource \"").count());
    assert!(changes.iter().all(|change| change["change"]["importing"].is_object()));
    assert_eq!(azure.unknown_routes(), [""; 0]);
}

#[test]
fn opentofu_imports_and_destroys_with_the_same_provider() {
    let azure = Azure::start();
    let address = id("Microsoft.Network/publicIPAddresses/pip");
    azure.deploy(json!({"id": address, "location": "westeurope"}));
    let configuration = r#"resource "azurerm_public_ip" "main" {
      name                = "pip"
      resource_group_name = "rg-estate"
      location            = "westeurope"
      allocation_method   = "Static"
    }"#;
    let tofu = Terraform::tofu(&azure, configuration);
    tofu.init().import("azurerm_public_ip.main", &address).run(&["destroy", "-auto-approve"]);
    assert_eq!(azure.get(&address), None);
    let schema = &tofu.providers_schema()["provider_schemas"]["registry.terraform.io/hashicorp/azurerm"];
    assert_eq!(schema["resource_schemas"]["azurerm_public_ip"]["block"]["attributes"]["sku"]["optional"], true);
}
