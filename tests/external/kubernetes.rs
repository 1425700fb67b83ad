//! Reads Services from a real kube-apiserver.

use serde_json::{Value, json};
use standin::{Azure, Estate, KubeApiServer, Reply, ids};

use crate::support::azdrift;

const READER: &str = "CANARY-reader";
const NOBODY: &str = "CANARY-nobody";
const GONE: &str = "a1111111111111111111111111111111";

/// Makes a Service and a user who may only list Services. The estate has its frontend, and one of a deleted Service.
fn deploy(kube: &KubeApiServer) -> Estate {
    let rules = json!([{"apiGroups": [""], "resources": ["services"], "verbs": ["list"]}]);
    kube.post(
        "/apis/rbac.authorization.k8s.io/v1/clusterroles",
        &json!({"metadata": {"name": "azdrift"}, "rules": rules}),
    );
    kube.post("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", &json!({
        "metadata": {"name": "azdrift"}, "roleRef": {"kind": "ClusterRole", "name": "azdrift"}, "subjects": [{"kind": "User", "name": "reader"}],
    }));
    let spec = json!({"type": "LoadBalancer", "ports": [{"port": 80}]});
    let service = kube.post("/api/v1/namespaces/default/services", &json!({"metadata": {"name": "web"}, "spec": spec}));
    let living = format!("a{}", &service["metadata"]["uid"].as_str().unwrap().replace('-', "")[..31]);
    let frontends = [&living, GONE].map(|name| json!({"name": name, "properties": {"privateIPAddress": "10.0.0.9"}}));
    let mut estate = Estate::healthy();
    let body = json!({"properties": {"frontendIPConfigurations": frontends}});
    estate.add(&ids::network(ids::NODE_GROUP, "loadBalancers/kubernetes-internal"), body);
    estate
}

#[test]
fn a_real_api_server_proves_a_leak_and_each_failure_costs_only_that_proof() {
    let kube = KubeApiServer::start_with_users(&[("reader", READER), ("nobody", NOBODY)]);
    let (estate, azure) = (deploy(&kube), Azure::start());
    azure.intercept(|request, reply| match request.form().get("scope").map(String::as_str) {
        Some("6dae42f8-4368-4678-94ff-3960e28e3630/.default") => Reply::json(
            200,
            &json!({"token_type": "Bearer", "expires_in": 3599, "ext_expires_in": 3599, "access_token": READER}),
        ),
        _ => reply(),
    });
    let scan = |mut access: Value| {
        access["cluster"] = "aks".into();
        let azdrift = azdrift().against(&azure);
        azdrift.write("config", json!({"kubernetes": {"clusters": [access]}}).to_string());
        azdrift.scan_estate(&estate, &["--config", "config"])
    };

    for access in [
        json!({"kubeconfig": kube.kubeconfig()}),
        json!({"kubeconfig": kube.kubeconfig_with(READER), "context": "standin"}),
        json!({"entra": true, "server": kube.url(), "ca_file": kube.ca_file()}),
    ] {
        let report = scan(access);
        assert_eq!((report.findings(), report.unknown()), (vec![format!("warning orphaned_frontend {GONE}")], vec![]));
    }
    let closed = format!("https://127.0.0.1:{}", standin::free_port());
    for (access, reason) in [
        (json!({"kubeconfig": kube.kubeconfig_with(NOBODY)}), "forbidden"),
        (json!({"kubeconfig": kube.kubeconfig_with("CANARY-wrong")}), "unauthenticated"),
        (json!({"kubeconfig": kube.kubeconfig(), "context": "typo"}), "malformed"),
        (json!({"entra": true, "server": kube.url(), "ca_file": azure.ca_file()}), "unreachable"),
        (json!({"entra": true, "server": closed, "ca_file": kube.ca_file()}), "unreachable"),
        // Without the pod's variables this fails before any file is looked for.
        (json!({"in_cluster": true}), "unauthenticated"),
    ] {
        let report = scan(access);
        assert_eq!((report.unknown(), report.code), (vec![format!("{reason} aks")], 3));
    }
}
