//! Reads Terraform configuration, for what state does not hold. No expression is evaluated.

mod backend;
mod folder;
pub mod ignore_changes;
mod json;
mod tree;

pub use backend::{SignIn, Store};
