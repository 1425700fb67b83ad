//! The Debian package, installed under a temporary root, and its unit. No systemd runs the unit.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use standin::{Azdrift, Azure, CLIENT_ID, CLIENT_SECRET, Daemon, Estate, Run, TENANT, tools};

use crate::support::{BINARY, azdrift, deploy, read, succeed};

fn dpkg(root: &Path) -> Command {
    let mut dpkg = Command::new("dpkg");
    dpkg.arg(format!("--root={}", root.display())).arg(format!("--log={}/dpkg.log", root.display()));
    dpkg.args(["--force-depends", "--force-script-chrootless", "--force-not-root", "--force-bad-path"]);
    dpkg
}

fn analyze(args: &[&str], unit: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("azdrift.service");
    // `verify` looks for the program.
    std::fs::write(&path, unit.replace("/usr/bin/azdrift", BINARY)).unwrap();
    Run::of(Command::new(tools::program("systemd-analyze")).args(args).arg(path))
}

#[test]
fn the_package_installs_scans_keeps_its_configuration_and_purges() {
    let (output, root) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let root = root.path();
    succeed(Command::new(deploy("debian/build")).arg(BINARY).arg(output.path()));
    let package = output.path().read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::create_dir_all(root.join("var/lib/dpkg")).unwrap();
    succeed(dpkg(root).arg("--install").arg(&package));

    assert_eq!(read(root.join("lib/systemd/system/azdrift.service")), read(deploy("systemd/azdrift.service")));
    assert!(read(root.join("usr/share/bash-completion/completions/azdrift")).contains("check-config"));
    for private in ["etc/azdrift/environment", "etc/azdrift/secrets"] {
        assert_eq!(root.join(private).metadata().unwrap().permissions().mode() & 0o077, 0, "{private}");
    }
    let binary = root.join("usr/bin/azdrift");
    assert!(!Azdrift::new(&binary).run(&["demo", "--format", "json"]).report().findings().is_empty());
    succeed(Command::new(tools::shared("scenarios/check")).arg(&binary).arg(tools::shared("scenarios/pools-edited")));

    let config = root.join("etc/azdrift/azdrift.yaml");
    std::fs::write(&config, "# edited").unwrap();
    succeed(dpkg(root).arg("--install").arg(&package));
    succeed(dpkg(root).args(["--remove", "azdrift"]));
    assert_eq!((binary.exists(), read(&config).as_str()), (false, "# edited"));
    succeed(dpkg(root).args(["--purge", "azdrift"]));
    assert!(!config.exists());
}

#[test]
fn the_unit_verifies_and_its_exposure_is_at_most_one_and_a_half() {
    let unit = read(deploy("systemd/azdrift.service"));
    // An unknown key is only a warning.
    let faults = |unit: &str| {
        let run = analyze(&["verify"], unit);
        (run.code, run.stderr.lines().filter(|line| line.contains("azdrift")).count())
    };
    assert_eq!(faults(&unit), (0, 0));
    assert_ne!(faults(&unit.replace("WatchdogSec", "Watchdog")), (0, 0));

    let security = |unit: &str| analyze(&["security", "--offline=true", "--threshold=15"], unit);
    let run = security(&unit);
    assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
    assert_ne!(security(&unit.replace("CapabilityBoundingSet=\n", "")).code, 0);
}

#[test]
fn the_units_command_signs_in_with_its_credential_file() {
    let (estate, azure, azdrift) = (Estate::healthy(), Azure::start(), azdrift());
    azure.load(estate.bodies.clone());
    azure.put_blob("ACCOUNT/tfstate/main.tfstate", estate.state());
    let config = read(deploy("systemd/azdrift.yaml")).replace("# states", "states").replace("#   -", "  -");
    let config = config.replace("https://ACCOUNT.blob.core.windows.net", &format!("{}/ACCOUNT", azure.url()));
    azdrift.write("etc/azdrift/azdrift.yaml", config.replace(":9780", ":0"));
    azdrift.write("run/credentials/azdrift.service/secret_client", CLIENT_SECRET);

    // The working folder plays the root.
    let (unit, environment) = (read(deploy("systemd/azdrift.service")), read(deploy("systemd/environment")));
    let after = |text: &str, key: &str| text.lines().find_map(|line| line.strip_prefix(key)).unwrap().to_owned();
    let line = after(&unit, "ExecStart=/usr/bin/azdrift ").replace(" /", " ");
    let mut command = azdrift.command(&line.split(' ').collect::<Vec<_>>());
    command.args(["--log-format=json", "--arm-endpoint", azure.url(), "--ca-file"]).arg(azure.ca_file());
    command.envs([("AZURE_AUTHORITY_HOST", azure.url()), ("ARM_TENANT_ID", TENANT), ("ARM_CLIENT_ID", CLIENT_ID)]);
    command.env("ARM_CLIENT_SECRET_FILE_PATH", after(&environment, "#ARM_CLIENT_SECRET_FILE_PATH=/"));
    Daemon::start(&mut command).report().assert_clean();
}
