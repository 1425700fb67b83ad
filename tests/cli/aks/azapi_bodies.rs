//! Records as the azapi provider's source says that it writes them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use standin::{Estate, ids};

use super::fixtures::*;

/// Hands the pool `apps`, which has at most 5 nodes in Azure, to azapi.
fn with_pool(mut attributes: Value) -> Estate {
    let mut estate = Estate::healthy();
    estate.split_off(&[APPS]);
    attributes["id"] = ids::pool("apps").into();
    estate.declare("azapi_resource.apps", attributes);
    estate
}

fn with_cluster(pools: Value, mut attributes: Value) -> Estate {
    let mut estate = Estate::healthy();
    estate.split_off(&[CLUSTER]);
    attributes["id"] = ids::cluster().into();
    attributes["body"] = json!({"properties": {"agentPoolProfiles": pools}});
    estate.declare("azapi_resource.aks", attributes);
    estate
}

fn findings(estate: &Estate) -> Vec<String> {
    scan(estate).findings()
}

#[test]
fn an_ignored_path_is_not_compared_whether_an_attribute_or_private_data_names_it() {
    let body = json!({"properties": {"minCount": 2, "maxCount": 9}});
    let paths = json!(["properties.maxCount"]);
    let rest = ["warning changed apps body.properties.minCount"];
    assert_eq!(findings(&with_pool(json!({"body": body}))).len(), 2);
    assert_eq!(findings(&with_pool(json!({"body": body.to_string(), "ignore_body_changes": paths}))), rest);

    let encode = |value: &Value| BASE64_STANDARD.encode(value.to_string());
    let mut estate = with_pool(json!({"body": body, "ignore_body_changes": null}));
    let private = json!({"ignore_body_changes": encode(&paths), "other": "CANARY"});
    estate.resources.last_mut().unwrap()["instances"][0]["private"] = encode(&private).into();
    assert_eq!(findings(&estate), rest);
}

#[test]
fn a_list_that_is_shared_with_others_may_grow() {
    let body = json!({"properties": {"nodeTaints": ["a=b:NoSchedule"]}});
    for (shared, count) in [(json!(null), 1), (json!(["properties.nodeTaints"]), 0)] {
        let mut estate = with_pool(json!({"body": body, "ignore_other_items_in_list": shared}));
        estate.pool("apps")["nodeTaints"] = json!(["a=b:NoSchedule", "c=d:NoSchedule"]);
        assert_eq!(findings(&estate).len(), count);
    }
}

#[test]
fn a_child_in_an_ignored_list_is_owned_and_one_in_a_shared_list_is_compared_too() {
    let pools = json!([{"name": "system", "vmSize": "Standard_B2s"}]);
    let list = json!(["properties.agentPoolProfiles"]);
    scan(&with_cluster(pools.clone(), json!({"ignore_body_changes": list}))).assert_clean();
    assert_eq!(
        findings(&with_cluster(pools, json!({"ignore_other_items_in_list": list}))),
        ["warning changed aks body.properties.agentPoolProfiles.vmSize"]
    );
}

#[test]
fn a_pool_that_a_refresh_copied_into_the_clusters_body_may_go() {
    let pools = |gone| json!([{"name": "system"}, gone]);
    let copied = json!({"name": "old", "provisioningState": "Succeeded"});
    scan(&with_cluster(pools(copied), json!({}))).assert_clean();
    assert_eq!(findings(&with_cluster(pools(json!({"name": "old"})), json!({}))).len(), 1);
}

#[test]
fn a_null_a_sensitive_body_and_an_output_claim_nothing() {
    let secret = json!({"properties": {"vmSize": "CANARY"}});
    let body = json!({"properties": {"maxCount": null}});
    let estate = with_pool(json!({"body": body, "sensitive_body": secret, "output": secret, "tags": null}));
    scan(&estate).assert_clean();
}

#[test]
fn a_property_that_azure_dropped_is_drift_although_the_provider_would_not_see_it() {
    let body = json!({"properties": {"nodeTaints": ["a=b:NoSchedule"]}});
    let estate = with_pool(json!({"body": body, "ignore_missing_property": true}));
    assert_eq!(findings(&estate), ["warning changed apps body.properties.nodeTaints"]);
}
