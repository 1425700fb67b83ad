use serde_json::json;
use standin::{Azure, Estate};

use super::fixtures::*;
use crate::azdrift;

#[test]
fn a_workspaces_blob_is_found_and_a_folder_placeholder_is_skipped() {
    let (mut estate, azure) = (Estate::healthy(), Azure::start());
    azure.load(estate.bodies.clone());
    azure.put_blob("account/states/live/baseenv:PROD", estate.split_off(&[APPS]).state());
    azure.put_blob("account/states/live/base", estate.state());
    azure.put_blob("account/states/live", "");
    azdrift().against(&azure).scan(&["--state", &format!("{}/account/states/live/base", azure.url())]).assert_clean();
}

#[test]
fn any_state_may_own_a_pool_and_an_unreadable_one_withholds_only_that_claim() {
    let mut estate = Estate::healthy();
    let other = estate.split_off(&[APPS]);
    scan_two(&estate, other.state()).assert_clean();
    estate.pool("system")["count"] = 3.into();
    let report = scan_two(&estate, "{");
    assert_eq!(report.findings(), ["warning changed aks default_node_pool.node_count"]);
    assert_eq!(report.unknown(), ["malformed extra", "state_unreadable apps"]);
}

#[test]
fn finding_no_state_or_an_empty_one_is_no_all_clear() {
    let azdrift = azdrift();
    azdrift.write_estate(&Estate::healthy()).write("states/README", "");
    assert_eq!(azdrift.run(&["scan", "--state", "states", "--live", "azure.json"]).code, 1);
    azdrift.write("main.tfstate", Estate::default().state());
    assert_refused(&azdrift.run(&[&["scan"][..], &FILES].concat()), &["main.tfstate"]);
}

#[test]
fn an_encrypted_state_is_unknown_and_not_empty() {
    let mut estate = Estate::healthy();
    estate.split_off(&[APPS]);
    let report =
        scan_two(&estate, json!({"serial": 4, "lineage": "l", "encrypted_data": "CANARY", "encryption_version": "v0"}));
    assert_eq!(report.unknown(), ["encrypted extra", "state_unreadable apps"]);
    assert_eq!(report.code, 3);
}

#[test]
fn an_indexed_pool_in_a_module_with_unfamiliar_attributes_is_managed() {
    let mut estate = Estate::healthy();
    estate.attributes(APPS)["from_the_future"] = json!([{"a": 1}]);
    estate.pool("apps")["maxCount"] = 9.into();
    let pool = estate.resources.last_mut().unwrap();
    pool["module"] = r#"module.aks["eu"]"#.into();
    pool["instances"][0]["index_key"] = 0.into();
    let report = scan(&estate);
    assert_eq!(report.findings(), ["warning changed apps max_count"]);
    assert_eq!(report.finding("changed")["address"], format!(r#"module.aks["eu"].{APPS}[0]"#));
}

#[test]
fn a_state_over_the_size_limit_is_unknown_and_never_cut_short() {
    let azdrift = azdrift();
    std::fs::File::create(azdrift.folder().join("huge")).unwrap().set_len(2 << 30).unwrap();
    assert_eq!(azdrift.scan_estate(&Estate::healthy(), &["--state", "huge"]).unknown(), ["too_large huge"]);
}
