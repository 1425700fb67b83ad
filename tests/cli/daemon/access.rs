//! Who may read the daemon's pages, metrics and API.

use base64::prelude::{BASE64_STANDARD, Engine};
use standin::{Client, Daemon, Estate};

use super::serving;
use crate::azdrift;
use crate::support::*;

fn status(daemon: &Daemon, path: &str, header: (&str, &str)) -> u16 {
    Client::new(None).get(&format!("{}{path}", daemon.url()), &[header]).unwrap().status
}

#[test]
fn a_token_guards_all_but_the_probes_and_is_read_again_on_sighup() {
    let azdrift = azdrift();
    azdrift.write("token", "CANARY-one\n").write("azdrift.yaml", "daemon: {token_file: token}");
    let daemon = serving(&azdrift, &Estate::healthy(), &CONFIG);
    let basic = format!("Basic {}", BASE64_STANDARD.encode("anyone:CANARY-one"));
    for path in ["/", "/clusters", "/metrics", "/api/v1/report"] {
        assert!(daemon.get(path).headers["www-authenticate"].starts_with("Basic"));
        let offers = ["Bearer CANARY-one", &basic, "Bearer CANARY-on", "Bearer ", "Basic !", "CANARY-one"];
        assert_eq!(offers.map(|offer| status(&daemon, path, ("authorization", offer))), [200, 200, 401, 401, 401, 401]);
    }
    assert_eq!((daemon.get("/findings/x").status, daemon.get("/healthz").status), (401, 200));

    let accepts = |token: &str| status(&daemon, "/", ("authorization", &format!("Bearer {token}"))) == 200;
    azdrift.write("token", "CANARY-two");
    daemon.process.signal("HUP");
    daemon.wait_until(|_| accepts("CANARY-two"));
    assert!(!accepts("CANARY-one"));

    azdrift.write("token", "\n");
    daemon.process.signal("HUP");
    daemon.wait_until(|daemon| daemon.log().contains("token is empty"));
    assert!(accepts("CANARY-two") && !accepts(""));
}

#[test]
fn the_token_can_come_from_the_environment_and_an_empty_one_is_refused() {
    let guarded = azdrift().env("AZDRIFT_TOKEN", "CANARY-one");
    let daemon = guarded.daemon(&["--demo"]);
    assert_eq!(daemon.get("/metrics").status, 401);
    assert_eq!(status(&daemon, "/metrics", ("authorization", "bearer CANARY-one")), 200);
    let run = azdrift().env("AZDRIFT_TOKEN", "").run(&["run", "--demo", "--listen", "127.0.0.1:0"]);
    assert_refused(&run, &["AZDRIFT_TOKEN is empty"]);
}

#[test]
fn on_loopback_without_a_token_a_foreign_host_name_is_refused() {
    let azdrift = azdrift();
    azdrift.write("azdrift.yaml", "daemon: {external_url: 'https://drift.example/azdrift/'}");
    let daemon = azdrift.daemon(&["--demo", "--config", "azdrift.yaml"]);
    daemon.report();
    assert!(daemon.metrics().contains(r#"external_url="https://drift.example/azdrift""#));
    let hosts =
        ["drift.example", "localhost:9780", "127.0.0.1", "[::1]:9780", "rebound.example", "localhost.rebound.example"];
    assert_eq!(hosts.map(|host| status(&daemon, "/metrics", ("host", host))), [200, 200, 200, 200, 403, 403]);
    assert_eq!(status(&daemon, "/healthz", ("host", "rebound.example")), 200);
}
