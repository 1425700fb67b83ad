//! What a newcomer meets: `demo`, `init`, `doctor`, a company's proxy, the examples and the references.

mod demo;
mod doctor;
mod init;
mod manual;
mod proxy;

use serde_json::json;
use standin::{Azdrift, Azure, Estate, Run};

use crate::support::{CONFIG, DRIFT, assert_has, drifted};

const BLOB: &str = "acct/state/aks.tfstate";

/// A stand-in with [`DRIFT`], and its state at [`BLOB`].
fn served() -> (Azure, Azdrift) {
    let estate = drifted();
    let azure = Azure::holding(&estate);
    azure.put_blob(BLOB, estate.state());
    let azdrift = crate::azdrift().against(&azure);
    (azure, azdrift)
}
