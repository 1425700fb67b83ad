use std::process::Command;

use standin::{Azure, Run};

use super::*;

#[test]
fn every_shared_estate_gives_exactly_its_expected_findings() {
    succeed(Command::new(tools::shared("scenarios/check")).arg(BINARY));
}

/// Every flag but the one for the live side.
fn inputs(folder: &Path) -> Vec<String> {
    let mut flags = vec![format!("--state={}", folder.display())];
    if folder.join("plan.json").exists() {
        flags.push(format!("--plan={}/plan.json", folder.display()));
    }
    if let Some(cluster) = read_json(&folder.join("expected.json"))["services_of"].as_str() {
        flags.push(format!("--kube={cluster}={}/services.json", folder.display()));
    }
    flags
}

#[test]
fn every_shared_estate_gives_the_same_from_a_file_over_http_and_from_a_snapshot() {
    for folder in shared_files("scenarios", "").into_iter().filter(|path| path.is_dir()) {
        let (azure, live) = (Azure::start(), folder.join("azure.json"));
        azure.load_file(&live);
        azure.set_page_size(3);
        let (azdrift, inputs) = (azdrift().against(&azure), inputs(&folder));
        let scan = |more: &[&str]| {
            let report =
                azdrift.scan(&inputs.iter().map(String::as_str).chain(more.iter().copied()).collect::<Vec<_>>());
            (report.findings(), report.expected(), report.unknown(), report.code)
        };
        let from_file = scan(&["--live", live.to_str().unwrap()]);
        assert_eq!(scan(&[]), from_file, "{} over HTTP", name(&folder));

        assert_eq!(Run::of(&mut azdrift.connected(&["snapshot", &inputs[0], "--output", "saved.json"])).code, 0);
        assert_eq!(scan(&["--live", "saved.json"]), from_file, "{} from a snapshot", name(&folder));
        assert_eq!(azure.unknown_routes(), [""; 0]);
    }
}
