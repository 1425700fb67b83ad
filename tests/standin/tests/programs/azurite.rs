use standin::{Azure, Azurite, Client};

#[test]
fn a_sas_reads_a_leased_blob_of_its_own_container_only() {
    let azure = Azure::start();
    let azurite = Azurite::start(&azure);
    azurite.create_container("state");
    let path = "state/prod.tfstateenv:blue one";
    azurite.put_blob(path, "{}");
    azurite.lease_blob(path, &[("terraformlockid", "abc")]);
    let client = Client::new(Some(azure.ca_file()));
    let read = |container| client.get(&format!("{}/{path}?{}", azurite.url(), azurite.sas(container)), &[]).unwrap();
    let blob = read("state");
    assert_eq!(blob.text(), "{}");
    assert_eq!(blob.header("x-ms-lease-state"), Some("leased"));
    assert_eq!(blob.header("x-ms-meta-terraformlockid"), Some("abc"));
    assert_eq!(read("other").status, 403);
    azurite.release_blob(path);
    assert_eq!(read("state").header("x-ms-lease-state"), Some("available"));
}

#[test]
fn a_storage_token_from_the_stand_in_opens_it_over_https() {
    let azure = Azure::start();
    let azurite = Azurite::start(&azure);
    azurite.create_container("state");
    azurite.put_blob("state/a", "{}");
    let status = |audience| {
        let bearer = format!("Bearer {}", azure.token(audience));
        let url = format!("{}/state/a", azurite.url());
        Client::new(Some(azure.ca_file())).get(&url, &[("authorization", &bearer)]).unwrap().status
    };
    assert_eq!((status("https://storage.azure.com"), status(azure.url())), (200, 403));
}
