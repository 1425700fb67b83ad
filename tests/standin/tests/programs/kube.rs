use serde_json::json;
use standin::{Client, KubeApiServer};

#[test]
fn a_service_can_be_written_and_only_the_administrator_reads_it() {
    let kube = KubeApiServer::start_with_users(&[("visitor", "visitor-token")]);
    let services = "/api/v1/namespaces/default/services";
    kube.post(
        services,
        &json!({"metadata": {"name": "web"}, "spec": {"type": "LoadBalancer", "ports": [{"port": 80}]}}),
    );
    let web = format!("{services}/web");
    assert_eq!(kube.get(&web)["spec"]["type"], "LoadBalancer");

    let client = Client::new(Some(&kube.ca_file()));
    let status = |token: &str| {
        client.get(&format!("{}{web}", kube.url()), &[("authorization", &format!("Bearer {token}"))]).unwrap().status
    };
    assert_eq!([KubeApiServer::ADMIN_TOKEN, "visitor-token", "forged"].map(status), [200, 403, 401]);
    assert!(std::fs::read_to_string(kube.kubeconfig()).unwrap().contains(kube.url()));
}
