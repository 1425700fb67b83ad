use serde_json::json;
use standin::{Azure, Estate, Reply, ids};

use super::{deploy, listed, moved, subscription};

const ALWAYS: &str = "states: [states]\nazure: {resource_graph: always, retries: 0}";

fn set_max_count(azure: &Azure, number: usize, count: u64) {
    azure.edit(&moved(&ids::pool("apps"), number), |pool| pool["properties"]["maxCount"] = count.into());
}

#[test]
fn many_healthy_subscriptions_cost_a_few_queries_and_no_list() {
    let (azure, azdrift) = deploy(&vec![Estate::healthy(); 20]);
    azure.set_page_size(60);
    azdrift.scan(&["--state", "states"]).assert_clean();
    let requests = azure.take_requests();
    let queries = requests.iter().filter(|request| request.path.contains("ResourceGraph")).count();
    assert_eq!((queries, requests.len()), (3, 4), "two pages of resources, one of groups, and a token");
}

#[test]
fn a_finding_is_reported_only_once_arm_confirms_it() {
    let (azure, azdrift) = deploy(&vec![Estate::healthy(); 3]);
    set_max_count(&azure, 0, 9);
    set_max_count(&azure, 1, 9);
    azure.freeze_graph();
    set_max_count(&azure, 1, 5);

    let report = azdrift.write("c.yaml", ALWAYS).scan(&["-c", "c.yaml"]);
    assert_eq!(report.finding("changed")["subscription"], subscription(0));
    assert!(!listed(&azure).contains(&subscription(2)));
}

#[test]
fn what_resource_graph_has_not_indexed_yet_is_not_missing() {
    let mut estate = Estate::healthy();
    let address = ids::network(ids::GROUP, "publicIPAddresses/new");
    estate.declare("azurerm_public_ip.new", json!({"id": address}));
    let (azure, azdrift) = deploy(&[estate]);
    azure.freeze_graph();
    let nic = ids::network(ids::GROUP, "networkInterfaces/nic/ipConfigurations/a");
    azure.put(json!({"id": moved(&address, 0), "properties": {"ipConfiguration": {"id": nic}}}));
    azdrift.write("c.yaml", ALWAYS).scan(&["-c", "c.yaml"]).assert_clean();
}

#[test]
fn a_subscription_that_resource_graph_leaves_out_is_unknown() {
    let (azure, azdrift) = deploy(&[Estate::healthy()]);
    azure.hide(&format!("/subscriptions/{}", subscription(7)));
    let both = ["--subscription", &subscription(0), "--subscription", &subscription(7)];
    let report = azdrift.write("c.yaml", ALWAYS).scan(&[&["-c", "c.yaml"], both.as_slice()].concat());
    assert_eq!((report.unknown(), report.code), (vec![format!("forbidden {}", subscription(7))], 3));
}

#[test]
fn a_refusal_or_a_cut_result_falls_back_to_arms_lists() {
    let cut = Reply::json(200, &json!({"data": [], "resultTruncated": "true"}));
    for refusal in [Reply::arm_error(403, "AccessDenied", "no"), cut] {
        let (azure, azdrift) = deploy(&vec![Estate::healthy(); 2]);
        set_max_count(&azure, 1, 9);
        azure.reply_to("/Microsoft.ResourceGraph/resources", refusal);
        let report = azdrift.write("c.yaml", ALWAYS).scan(&["-c", "c.yaml"]);
        assert_eq!((report.findings(), report.unknown()), (vec!["warning changed apps max_count".into()], vec![]));
    }
}

#[test]
fn the_daemon_confirms_a_finding_once_and_its_end_too() {
    let (azure, azdrift) = deploy(&[Estate::healthy()]);
    azure.freeze_graph();
    let daemon = azdrift.write("c.yaml", ALWAYS).daemon(&["-c", "c.yaml", "--schedule", "* * * * * *"]);
    set_max_count(&azure, 0, 9);
    azure.thaw_graph();
    assert_eq!(daemon.next_report().findings(), ["warning changed apps max_count"]);
    assert_eq!(listed(&azure), [subscription(0)]);
    assert_eq!(daemon.next_report().findings().len(), 1);
    assert!(listed(&azure).is_empty());

    // Resource Graph falls back to an older copy, without the change.
    azure.intercept(|request, next| match request.path.contains("ResourceGraph") {
        true => Reply::new(200).with_body(next().text().replace("\"maxCount\":9", "\"maxCount\":5")),
        false => next(),
    });
    assert_eq!(daemon.next_report().findings().len(), 1);
    assert_eq!(listed(&azure), [subscription(0)]);
}

#[test]
fn a_management_group_names_the_subscriptions() {
    let mut drifted = Estate::healthy();
    drifted.add_pool("extra", json!({}));
    let (azure, azdrift) = deploy(&vec![drifted; 2]);
    azdrift.write("c.yaml", "states: [states]\nscope: {management_groups: [platform]}");
    let path = "/providers/Microsoft.Management/managementGroups/platform/descendants";
    let descendants = json!({"value": [
        {"id": "/providers/Microsoft.Management/managementGroups/teams"},
        {"id": format!("/subscriptions/{}", subscription(1))},
    ]});
    azure.reply_to(path, Reply::json(200, &descendants));
    assert_eq!(azdrift.scan(&["-c", "c.yaml"]).finding("extra_node_pool")["subscription"], subscription(1));

    azure.clear_intercepts();
    azure.hide("/providers/Microsoft.Management/managementGroups/platform");
    let report = azdrift.scan(&["-c", "c.yaml"]);
    assert_eq!((report.findings().len(), report.unknown()), (2, vec!["forbidden platform".into()]));
}
