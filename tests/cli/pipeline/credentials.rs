use std::collections::BTreeMap;

use standin::{CLIENT_ID, CLIENT_SECRET, TENANT};

use super::*;

/// The authority stays the stand-in.
fn signed_out() -> (Azure, Azdrift) {
    let (azure, azdrift) = served(&Estate::healthy(), "");
    (azure, azdrift.without_env("AZURE_CLIENT").without_env("AZURE_TENANT"))
}

/// Scans with these variables and a file named `proof`, and gives the one form that was posted for a token.
fn form(family: &str, (name, value): (&str, &str), proof: &str) -> BTreeMap<String, String> {
    let (azure, azdrift) = signed_out();
    let azdrift = azdrift.env(&format!("{family}_TENANT_ID"), TENANT).env(&format!("{family}_CLIENT_ID"), CLIENT_ID);
    azdrift.env(&format!("{family}_{name}"), value).write("proof", proof).scan(&CONFIG).assert_clean();
    let [form] = azure.token_forms().try_into().unwrap();
    assert_eq!(form["client_id"], CLIENT_ID);
    form
}

#[test]
fn a_client_secret_signs_in_by_the_sdks_variables_and_by_terraforms() {
    for family in ["AZURE", "ARM"] {
        assert_eq!(form(family, ("CLIENT_SECRET", CLIENT_SECRET), "")["client_secret"], CLIENT_SECRET);
    }
}

#[test]
fn a_workload_identity_presents_its_token_file() {
    for (family, name) in [("AZURE", "FEDERATED_TOKEN_FILE"), ("ARM", "OIDC_TOKEN_FILE_PATH")] {
        assert_eq!(form(family, (name, "proof"), "CANARY-federated\n")["client_assertion"], "CANARY-federated");
    }
}

#[test]
fn a_certificate_presents_a_signed_assertion() {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap();
    let bundle = rcgen::CertificateParams::default().self_signed(&key).unwrap().pem() + &key.serialize_pem();
    let form = form("AZURE", ("CLIENT_CERTIFICATE_PATH", "proof"), &bundle);
    assert_eq!(jsonwebtoken::decode_header(&form["client_assertion"]).unwrap().alg, jsonwebtoken::Algorithm::PS256);
}

#[test]
fn the_azure_cli_lends_its_token_or_says_why_not() {
    let (azure, azdrift) = signed_out();
    let path = azdrift.folder().join("bin");
    let azdrift = azdrift.env("PATH", path.to_str().unwrap());
    let scan_with = |script: &str| azdrift.write_script("bin/az", script).scan(&CONFIG);
    let reply =
        json!({"accessToken": azure.token(azure.url()), "expires_on": 4_000_000_000_u64, "tokenType": "Bearer"});
    scan_with(&format!("[ \"$1 $2\" = 'account get-access-token' ] && echo '{reply}'")).assert_clean();
    assert_eq!(azure.token_forms().len(), 0);

    let report = scan_with("echo 'ERROR: The session has expired.' >&2; exit 1");
    assert_eq!(report.code, 3);
    assert!(report.list("unknown")[0]["detail"].as_str().unwrap().contains("session has expired"), "{}", report.json);
}

#[test]
fn a_wrong_or_absent_credential_is_one_unknown_and_nothing_is_missing() {
    let (_absent, without) = signed_out();
    let (_wrong, with) = served(&Estate::healthy(), "");
    for (azdrift, cause) in [(without, "az login"), (with.env("AZURE_CLIENT_SECRET", "CANARY-wrong"), "AADSTS7000215")]
    {
        let report = azdrift.scan(&CONFIG);
        assert_eq!((report.findings(), report.code), (vec![], 3));
        let [unknown] = report.list("unknown") else { panic!("{:?}", report.unknown()) };
        assert_eq!(unknown["reason"], "unauthenticated");
        assert!(unknown["detail"].as_str().unwrap().contains(cause), "{unknown}");
    }
}
