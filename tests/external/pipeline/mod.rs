//! The whole pipeline on what others wrote: the shared estates, recorded replies, Azurite and OpenTofu.

mod end_to_end;
mod recorded;
mod scenarios;

use std::path::Path;

use serde_json::Value;
use standin::tools;

use crate::support::*;

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}
