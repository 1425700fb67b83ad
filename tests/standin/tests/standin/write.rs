use serde_json::json;
use standin::Azure;

use crate::{address, call, network_id, subscription, url};

#[test]
fn back_references_follow_writes_and_survive_a_put_of_their_target() {
    let azure = Azure::start();
    let (ip, gateway) = (network_id("rg", "publicIPAddresses/a"), network_id("rg", "natGateways/n"));
    let first = azure.deploy(address("rg", "a"));
    let body = json!({"properties": {"publicIpAddresses": [{"id": ip}]}}).to_string();
    assert_eq!(call(&azure, "PUT", &url(&azure, &gateway), &body).status, 201);
    let again = azure.deploy(address("rg", "a"));
    assert_eq!(again["properties"]["natGateway"]["id"], gateway);
    assert!(first["properties"]["ipAddress"].is_string());
    assert_eq!(again["properties"]["ipAddress"], first["properties"]["ipAddress"]);
    assert_eq!(call(&azure, "DELETE", &url(&azure, &gateway), "").status, 202);
    assert_eq!(azure.get(&ip).unwrap()["properties"].get("natGateway"), None);
}

#[test]
fn a_patch_replaces_tags_and_keeps_the_rest() {
    let azure = Azure::start();
    let id = network_id("rg", "publicIPAddresses/a");
    azure.deploy(json!({"id": id, "tags": {"old": "1"}, "zones": ["1"]}));
    let patched = call(&azure, "PATCH", &url(&azure, &id), r#"{"tags": {"new": "2"}}"#).value();
    assert_eq!((&patched["tags"], &patched["zones"]), (&json!({"new": "2"}), &json!(["1"])));
}

#[test]
fn a_cluster_brings_its_node_group_and_takes_it_away() {
    let azure = Azure::start();
    let id = format!("{}/resourceGroups/rg/providers/Microsoft.ContainerService/managedClusters/aks", subscription());
    let pools = json!([{"name": "system"}]);
    let cluster =
        azure.deploy(json!({"id": id, "location": "West Europe", "properties": {"agentPoolProfiles": pools}}));
    let outbound = &cluster["properties"]["networkProfile"]["loadBalancerProfile"]["effectiveOutboundIPs"][0];
    let outbound = outbound["id"].as_str().unwrap();
    let frontend = azure.get(outbound).unwrap()["properties"]["ipConfiguration"]["id"].to_string();
    assert!(frontend.contains("/MC_rg_aks_westeurope/providers/Microsoft.Network/loadBalancers/kubernetes/"));
    assert_eq!(call(&azure, "DELETE", &url(&azure, &id), "").status, 202);
    assert_eq!(azure.get(outbound), None);
}
