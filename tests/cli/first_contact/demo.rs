use crate::azdrift;

const DEMO_FINDINGS: [&str; 5] = [
    "critical subnet_binding nodes network_security_group_id",
    "warning changed apps max_count",
    "warning extra_node_pool hotfix",
    "warning orphaned_load_balancer lb-loadtest",
    "warning orphaned_public_ip kubernetes-a71e04b9c58d24f3fb6a2d90c4e8f153",
];

#[test]
fn the_demo_finds_its_planted_drift_and_exits_zero() {
    let report = azdrift().run(&["demo", "--format", "json"]).report();
    assert_eq!(report.findings(), DEMO_FINDINGS);
    assert_eq!((report.code, report.unknown().len()), (0, 0));
}

#[test]
fn the_daemon_serves_the_same_demo() {
    let azdrift = azdrift();
    let daemon = azdrift.daemon(&["--demo"]);
    assert_eq!(daemon.report().findings(), DEMO_FINDINGS);
    assert_eq!(daemon.metric("azdrift_findings", &["severity=\"warning\""]), Some(4.0));
}
