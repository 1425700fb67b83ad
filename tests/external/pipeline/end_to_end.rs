use serde_json::json;
use standin::{Azure, Azurite, Estate, Run, Terraform, ids};

use super::*;

fn storage(azure: &Azure, estate: &Estate) -> (Azurite, String) {
    azure.load(estate.bodies.clone());
    let azurite = Azurite::start(azure);
    azurite.create_container("state");
    azurite.put_blob("state/team a/aks.tfstateenv:prod", estate.state());
    let container = format!("{}/state", azurite.url());
    (azurite, container)
}

#[test]
fn metrics_follow_an_estate_whose_state_is_in_blob_storage() {
    let (azure, mut estate) = (Azure::start(), Estate::healthy());
    let (azurite, container) = storage(&azure, &estate);
    let azdrift = azdrift().against(&azure).env("AZURE_STORAGE_CONNECTION_STRING", &azurite.connection_string());
    let daemon = azdrift.daemon(&["--state", &container, "--schedule", "* * * * * *"]);
    let wait_for = |wanted: [f64; 3]| {
        let kinds = ["extra_node_pool", "orphaned_public_ip", "subnet_binding"].map(|kind| format!("kind=\"{kind}\""));
        daemon.wait_until(|daemon| {
            kinds.each_ref().map(|kind| daemon.metric("azdrift_findings", &[kind])) == wanted.map(Some)
        });
    };
    daemon.report().assert_clean();

    estate.add_pool("hotfix", json!({})).add_address(&ids::network(ids::GROUP, "publicIPAddresses/left"), json!({}));
    estate.subnet("nodes")["networkSecurityGroup"].take();
    azure.load(estate.bodies.clone());
    wait_for([1.0, 1.0, 1.0]);
    assert_promtool_accepts(&daemon.metrics());
    assert_eq!(daemon.metric("azdrift_blob_downloads_total", &[]), Some(1.0));

    let mut imported = Estate::default();
    let pool = json!({"id": ids::pool("hotfix"), "vnet_subnet_id": ids::subnet("nodes")});
    azurite.put_blob("state/pools", imported.declare("azurerm_kubernetes_cluster_node_pool.hotfix", pool).state());
    wait_for([0.0, 1.0, 1.0]);

    azurite.lease_blob("state/pools", &[]);
    daemon.wait_until(|daemon| daemon.metric("azdrift_state_locked", &[]) == Some(1.0));
    azurite.release_blob("state/pools");
    azurite.put_blob("state/pools", "{");
    daemon.wait_until(|daemon| daemon.metric("azdrift_state_stale", &[]) == Some(1.0));
    wait_for([0.0, 1.0, 1.0]);
    assert_promtool_accepts(&daemon.metrics());
    assert!(daemon.log().contains("cut short"));
}

#[test]
fn azurite_accepts_each_way_of_signing_in_and_a_wrong_key_is_named() {
    let azure = Azure::start();
    let (azurite, container) = storage(&azure, &Estate::healthy());
    let sas = azurite.sas("state");
    for url in [container.clone(), format!("{container}/team%20a/aks.tfstate")] {
        azdrift().against(&azure).scan(&["--state", &url]).assert_clean();
        // Without the right to a storage token, only the secret can have worked.
        azure.intercept(|request, reply| match request.form().get("scope") {
            Some(scope) if scope.contains("storage") => standin::Reply::new(400),
            _ => reply(),
        });
        azdrift().against(&azure).scan(&["--state", &format!("{url}?{sas}")]).assert_clean();
        for (variable, secret) in [
            ("ARM_ACCESS_KEY", Azurite::KEY),
            ("ARM_SAS_TOKEN", &sas),
            ("AZURE_STORAGE_CONNECTION_STRING", &azurite.connection_string()),
        ] {
            azdrift().against(&azure).env(variable, secret).scan(&["--state", &url]).assert_clean();
        }
        azure.clear_intercepts();
    }
    let wrong = azdrift().against(&azure).env("ARM_ACCESS_KEY", "CANARY00");
    let run = Run::of(&mut wrong.connected(&["scan", "--state", &container]));
    assert!(run.code == 1 && run.stderr.contains("Authentication"), "{}", run.stderr);
}

#[test]
fn a_state_that_opentofu_encrypted_is_refused_as_such_and_reads_once_shown() {
    let main_tf = r#"
        terraform {
          encryption {
            key_provider "pbkdf2" "main" { passphrase = "CANARY-of-sixteen-letters" }
            method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
            state { method = method.aes_gcm.main }
          }
        }
        resource "azurerm_resource_group" "main" {
          name     = "rg"
          location = "westeurope"
        }"#;
    let azure = Azure::start();
    let tofu = Terraform::tofu(&azure, main_tf);
    tofu.init().apply();
    let azdrift = azdrift().against(&azure);
    azdrift.write("shown.json", tofu.run(&["show", "-json"])).scan(&["--state", "shown.json"]).assert_clean();
    let report = azdrift.scan(&["--state", "shown.json", "--state", tofu.state_path().to_str().unwrap()]);
    assert_eq!((report.unknown(), report.code), (vec!["encrypted terraform.tfstate".into()], 3));
}
