//! Reads a state as a stream, keeping only the attributes that are compared.

mod attributes;
mod azapi;
mod format4;
mod records;
mod shown;

use std::fmt;
use std::io::Read;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::input;
use crate::model::declared::State;
use crate::model::problem::{Problem, Reason};

/// The top level of everything that people take for a state.
#[derive(Deserialize)]
struct Document {
    version: Option<u64>,
    serial: Option<u64>,
    resources: Option<format4::Resources>,
    format_version: Option<IgnoredAny>,
    values: Option<shown::Values>,
    backend: Option<IgnoredAny>,
    encrypted_data: Option<IgnoredAny>,
    planned_values: Option<IgnoredAny>,
    resource_changes: Option<IgnoredAny>,
}

pub fn state(reader: impl Read) -> Result<State, Problem> {
    let document: Document = input::json(reader, "a Terraform state")?;
    let unsupported = |detail: &str| Err(Problem::new(Reason::Unsupported, detail));
    let collected = match document {
        // OpenTofu's envelope is valid JSON with a serial and no resources.
        Document { encrypted_data: Some(_), .. } => {
            return Err(Problem::new(
                Reason::Encrypted,
                "it is encrypted; pipe `tofu show -json` to `--state -` instead",
            ));
        }
        Document { planned_values: Some(_), .. } | Document { resource_changes: Some(_), .. } => {
            return unsupported("it is a plan, not a state; give it with --plan");
        }
        Document { version: Some(4), resources: Some(resources), .. } => resources.0,
        Document { version: Some(4), .. } => {
            return Err(Problem::new(Reason::Malformed, "it has no list of resources"));
        }
        // What `terraform init` leaves as `.terraform/terraform.tfstate`.
        Document { backend: Some(_), .. } => {
            return unsupported("it only describes a backend; give the blob's URL, or `terraform state pull`");
        }
        Document { version: Some(version), .. } => {
            return unsupported(&format!(
                "it is in state format {version}; only format 4, of Terraform 0.12 and later, is read"
            ));
        }
        Document { format_version: Some(_), values, .. } => {
            values.map(|values| values.root_module.0).unwrap_or_default()
        }
        _ => return unsupported("it is JSON, but neither a Terraform state nor the output of `terraform show -json`"),
    };
    if collected.has_flat_attributes {
        return unsupported("it holds resources as Terraform 0.11 wrote them; refresh it first");
    }
    let mut state = State { serial: document.serial, ..collected.state };
    state.records.shrink_to_fit();
    Ok(state)
}

/// Hands each element of a list to a function as it is parsed, so that the list is never held whole.
struct Each<T, F>(F, PhantomData<T>);

impl<T, F: FnMut(T)> Each<T, F> {
    fn new(take: F) -> Self {
        Self(take, PhantomData)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T)> DeserializeSeed<'de> for Each<T, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T)> Visitor<'de> for Each<T, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        while let Some(element) = list.next_element()? {
            (self.0)(element);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
