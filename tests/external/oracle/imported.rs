//! Clusters and pools as real Azure sent them, and as the real provider records them.

use serde_json::{Value, json};
use standin::{Azure, SUBSCRIPTION, Terraform};

use super::{differences, items, scan, text};
use crate::support::shared_files;

const CLUSTER_ARGUMENTS: &str = r#"
  resource_group_name = "unused"
  location            = "westeurope"
  dns_prefix          = "unused"
  default_node_pool { name = "unused" }
  identity { type = "SystemAssigned" }
"#;

#[test]
fn each_real_cluster_and_pool_is_clean_against_its_own_import() {
    let azure = Azure::start();
    let mut imports = Vec::new();
    for (index, path) in shared_files("real/arm", "").iter().enumerate() {
        let file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let bodies = items(file.get("value").unwrap_or(&file));
        let [clusters, pools] = ["managedclusters", "agentpools"].map(|collection| {
            let wanted =
                bodies.iter().filter(|body| text(&body["id"]).to_lowercase().rsplit('/').nth(1) == Some(collection));
            // A row of the generic resource list has no settings to import.
            wanted.filter(|body| body["properties"].is_object()).map(|body| moved(body, index)).collect::<Vec<_>>()
        });
        azure.load(clusters.clone());
        for pool in &pools {
            let cluster = text(&pool["id"]).rsplitn(3, '/').last().unwrap();
            if azure.get(cluster).is_none() {
                azure.put(json!({"id": cluster, "location": "westeurope", "properties": {"agentPoolProfiles": []}}));
            }
            azure.put(pool.clone());
        }
        imports.extend(clusters.iter().map(|cluster| ("azurerm_kubernetes_cluster", text(&cluster["id"]).to_owned())));
    }
    let clusters = imports.len();
    for cluster in azure.bodies() {
        // Every pool is imported on its own as well, so the first is read both ways.
        for pool in items(&cluster["properties"]["agentPoolProfiles"]) {
            let id = format!("{}/agentPools/{}", text(&cluster["id"]), text(&pool["name"]));
            imports.push(("azurerm_kubernetes_cluster_node_pool", id));
        }
    }

    let blocks = imports.iter().enumerate().map(|(index, (kind, id))| import_block(kind, index, id));
    let terraform = Terraform::new(&azure, &blocks.collect::<Vec<_>>().concat());
    let before = azure.bodies();
    terraform.init().apply();
    assert!(azure.bodies() == before, "the import wrote to Azure");

    let report = scan(&azure, &terraform.state_path());
    println!("{clusters} clusters and {} pools imported", imports.len() - clusters);
    assert!(clusters >= 20 && imports.len() > 2 * clusters);
    assert_eq!(items(&terraform.state()["resources"]).len(), imports.len());
    assert_eq!(differences(&report), [] as [&Value; 0]);

    // The clean report must come from comparing: an edit to each one shows.
    for (_, id) in &imports[..clusters] {
        azure.edit(id, |cluster| cluster["properties"]["dnsPrefix"] = "edited".into());
    }
    for (_, id) in &imports[clusters..] {
        azure.edit(id, |pool| pool["properties"]["maxPods"] = 17.into());
    }
    let report = scan(&azure, &terraform.state_path());
    for (_, id) in &imports {
        let is_about = |finding: &&Value| text(&finding["resource_id"]).eq_ignore_ascii_case(id);
        assert!(differences(&report).iter().any(is_about), "{id} was not compared");
    }
}

/// Blocks import everything in one run. Their arguments only satisfy the schema: all changes are ignored.
fn import_block(kind: &str, index: usize, id: &str) -> String {
    let arguments = match id.split_once("/agentPools/") {
        Some((cluster, _)) => format!("kubernetes_cluster_id = \"{cluster}\""),
        None => CLUSTER_ARGUMENTS.to_owned(),
    };
    format!(
        r#"
import {{
  to = {kind}.r{index}
  id = "{id}"
}}

resource "{kind}" "r{index}" {{
  name = "unused"
  {arguments}
  lifecycle {{ ignore_changes = all }}
}}
"#
    )
}

/// The recordings reuse ids, so each file gets a group of its own.
fn moved(body: &Value, file: usize) -> Value {
    let parts: Vec<_> = text(&body["id"]).split('/').collect();
    let pool = parts.get(10).map(|name| format!("/agentPools/{name}")).unwrap_or_default();
    let (group, cluster) = (parts[4], parts[8]);
    let mut body = body.clone();
    body["id"] = format!(
        "/subscriptions/{SUBSCRIPTION}/resourceGroups/{group}-{file}/providers/Microsoft.ContainerService/managedClusters/{cluster}{pool}"
    )
    .into();
    // A reply from before pools had a mode crashes the provider.
    if let Some(pool) = body.pointer_mut("/properties/agentPoolProfiles/0").filter(|pool| pool["mode"].is_null()) {
        pool["mode"] = "System".into();
    }
    body
}
