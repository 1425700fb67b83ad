use serde_json::json;
use standin::{Estate, ids};

use super::fixtures::*;

#[test]
fn an_id_that_azure_respells_is_clean() {
    let mut estate = Estate::healthy();
    estate.subnet("nodes")["networkSecurityGroup"]["id"] = nsg().to_uppercase().into();
    estate.attributes(APPS)["id"] = ids::pool("apps").to_lowercase().into();
    assert_only_expected(&scan(&estate), &[]);
}

#[test]
fn the_patch_channel_explains_a_patch_but_not_a_minor_jump() {
    let against = |declared: &str, actual: &str| {
        let mut estate = Estate::healthy();
        estate.attributes(CLUSTER)["kubernetes_version"] = declared.into();
        cluster(&mut estate)["kubernetesVersion"] = actual.into();
        cluster(&mut estate)["autoUpgradeProfile"] = json!({"upgradeChannel": "patch"});
        scan(&estate)
    };
    assert_only_expected(&against("1.25", "1.25.6"), &[]);
    assert_only_expected(&against("1.25.5", "1.25.6"), &["changed aks kubernetes_version"]);
    assert_eq!(against("1.25", "1.26.1").findings(), ["warning changed aks kubernetes_version"]);
}

#[test]
fn an_autoscaled_count_is_no_drift_but_bounds_and_fixed_counts_are() {
    let mut estate = Estate::healthy();
    estate.pool("apps")["count"] = 5.into();
    scan(&estate).assert_clean();
    estate.pool("apps")["maxCount"] = 9.into();
    estate.pool("system")["count"] = 3.into();
    assert_eq!(
        scan(&estate).findings(),
        ["warning changed aks default_node_pool.node_count", "warning changed apps max_count"]
    );
    estate.pool("apps")["enableAutoScaling"] = false.into();
    assert!(scan(&estate).findings().contains(&"warning changed apps auto_scaling_enabled".to_owned()));
}

#[test]
fn a_spot_pools_own_label_and_taint_are_clean_but_another_taint_is_drift() {
    let (mut estate, spot) = (Estate::healthy(), "kubernetes.azure.com/scalesetpriority=spot:NoSchedule");
    estate.pool("apps")["nodeLabels"] = json!({"kubernetes.azure.com/scalesetpriority": "spot"});
    estate.pool("apps")["nodeTaints"] = json!([spot]);
    assert_only_expected(&scan(&estate), &[]);
    estate.pool("apps")["nodeTaints"] = json!([spot, "gpu=true:NoSchedule"]);
    assert_eq!(scan(&estate).findings(), ["warning changed apps node_taints"]);
}

#[test]
fn a_surge_and_subnet_that_azure_fills_in_are_clean() {
    let mut estate = Estate::healthy();
    estate.attributes(APPS)["upgrade_settings"] = json!([]);
    estate.attributes(APPS)["vnet_subnet_id"] = json!(null);
    estate.pool("apps")["upgradeSettings"] = json!({"maxSurge": "10%"});
    assert_only_expected(&scan(&estate), &[]);
}

#[test]
fn a_policys_tag_is_expected_and_a_removed_one_is_low_drift() {
    let mut estate = Estate::healthy();
    estate.body(&ids::cluster())["tags"] = json!({"created-on": "2026-01-01"});
    let report = scan(&estate);
    assert_eq!(report.findings(), ["info changed aks tags.team"]);
    assert_eq!((report.expected(), report.code), (vec!["changed aks tags.created-on".to_owned()], 0));
    let rule = json!({"ignore": [{"match": {"attribute": "tags.created*"}, "reason": "policy"}]});
    assert_eq!(scan_configured(&estate, rule).ignored(), ["changed aks tags.created-on"]);
}

#[test]
fn a_tag_that_aks_overwrites_on_an_outbound_address_is_traced_to_the_cluster() {
    let mut estate = Estate::healthy();
    let id = held_address(&mut estate, "egress", json!({}));
    cluster(&mut estate)["networkProfile"]["loadBalancerProfile"]["outboundIPs"] = json!({"publicIPs": [{"id": id}]});
    estate.attributes("azurerm_public_ip.egress")["tags"] = json!({"team": "network"});
    estate.body(&id)["tags"] = json!({"team": "shop", "k8s-azure-cluster-name": "kubernetes"});
    let report = scan(&estate);
    assert_eq!(report.findings(), ["info changed egress tags.team"]);
    assert_eq!(report.expected(), NONE);
    assert_has(report.evidence("changed"), &["matches the cluster's tag"]);
}

#[test]
fn defender_turned_on_by_policy_is_expected_and_turned_off_is_drift() {
    let mut estate = Estate::healthy();
    estate.attributes(CLUSTER)["microsoft_defender"] = json!([]);
    cluster(&mut estate)["securityProfile"] = json!({"defender": {"securityMonitoring": {"enabled": true}}});
    assert_only_expected(&scan(&estate), &["changed aks microsoft_defender"]);
    estate.attributes(CLUSTER)["microsoft_defender"] = json!([{"log_analytics_workspace_id": "/a/b"}]);
    cluster(&mut estate)["securityProfile"] = json!({});
    assert_eq!(scan(&estate).finding("changed")["attribute"], "microsoft_defender");
}

#[test]
fn the_platforms_ip_tag_is_expected() {
    let mut estate = Estate::healthy();
    let tags = json!([{"ipTagType": "FirstPartyUsage", "tag": "/Unprivileged"}]);
    held_address(&mut estate, "pip", json!({"natGateway": {"id": network("natGateways/nat")}, "ipTags": tags}));
    estate.attributes("azurerm_public_ip.pip")["ip_tags"] = json!({});
    assert_only_expected(&scan(&estate), &["changed pip ip_tags.FirstPartyUsage"]);
}

#[test]
fn an_address_asked_for_in_two_zones_and_made_in_three_is_expected() {
    let mut estate = Estate::healthy();
    let id = held_address(&mut estate, "pip", json!({"natGateway": {"id": network("natGateways/nat")}}));
    estate.attributes("azurerm_public_ip.pip")["zones"] = json!(["1", "2"]);
    estate.body(&id)["zones"] = json!(["3", "1", "2"]);
    assert_only_expected(&scan(&estate), &["changed pip zones"]);
}

#[test]
fn only_the_delegation_that_aks_adds_to_its_subnet_is_expected() {
    let delegated = |service: &str| {
        let mut estate = Estate::healthy();
        estate.attributes(NODES)["delegation"] = json!([]);
        estate.subnet("nodes")["delegations"] = json!([{"name": "d", "properties": {"serviceName": service}}]);
        scan(&estate)
    };
    assert_only_expected(&delegated("Microsoft.ContainerService/managedClusters"), &["changed nodes delegation"]);
    assert_eq!(delegated("Microsoft.Web/serverFarms").findings(), ["warning changed nodes delegation"]);
}

#[test]
fn a_pool_that_hit_a_quota_is_extra_unless_state_holds_it() {
    let mut estate = Estate::healthy();
    estate.add_pool("gpu", json!({"provisioningState": "Failed"})).pool("apps")["provisioningState"] = "Failed".into();
    let report = scan(&estate);
    assert_eq!(report.findings(), ["warning extra_node_pool gpu", "warning failed apps"]);
    assert_has(report.evidence("extra_node_pool"), &["Failed"]);
    assert_eq!(report.finding("extra_node_pool")["resource_id"], ids::pool("gpu"));
}

#[test]
fn a_subnet_that_lost_its_nsg_pages_although_the_associations_id_exists() {
    let mut estate = Estate::healthy();
    estate.subnet("nodes")["networkSecurityGroup"] = json!(null);
    assert_eq!(scan(&estate).findings(), ["critical subnet_binding nodes network_security_group_id"]);
}

#[test]
fn a_kubenet_subnet_without_a_route_table_pages_although_state_agrees() {
    let mut estate = Estate::healthy();
    cluster(&mut estate)["networkProfile"]["networkPlugin"] = "kubenet".into();
    assert_eq!(scan(&estate).findings(), ["critical subnet_binding nodes route_table_id"]);
    estate.subnet("nodes")["routeTable"] = json!({"id": ids::network(ids::NODE_GROUP, "routeTables/aks")});
    assert_only_expected(&scan(&estate), &[]);
}

#[test]
fn a_route_table_that_an_azapi_subnet_strips_is_lost_while_another_record_claims_it() {
    let (mut estate, subnet, table) = (Estate::healthy(), ids::subnet("nodes"), network("routeTables/rt"));
    estate.split_off(&[NODES]);
    estate
        .declare("azapi_resource.nodes", json!({"id": subnet, "body": {"properties": {"routeTable": null}}}))
        .declare(
            "azurerm_subnet_route_table_association.nodes",
            json!({"id": subnet, "subnet_id": subnet, "route_table_id": table}),
        );
    assert_eq!(scan(&estate).findings(), ["critical subnet_binding nodes route_table_id"]);
    estate.subnet("nodes")["routeTable"] = json!({"id": table});
    scan(&estate).assert_clean();
}
