//! One type of resource: its names on both sides, its fields, and how it sits in its parent.

use std::fmt;

use serde_json::Value;

use super::{Field, Verdict};
use crate::model::facts::Facts;
use crate::model::id::ResourceId;
use crate::model::json::ArmBody;
use crate::model::live::LiveResource;
use crate::model::text::split_last;
use crate::resources::FAMILIES;

pub struct Family {
    /// Empty for the family of all other types.
    pub arm_type: &'static str,
    pub api_version: &'static str,
    /// What messages call it, such as "node pool".
    pub noun: &'static str,
    /// The azurerm types that own one. The first is the one to write today.
    pub terraform_types: &'static [&'static str],
    /// The azurerm types that set a field of one without owning it, each with the attribute that names the target.
    pub associations: &'static [(&'static str, &'static str)],
    /// Properties of which every full body has at least one. They tell flattened `az` output from a
    /// summary without properties. With none, every body is full.
    pub witnesses: &'static [&'static str],
    pub nesting: Option<Nesting>,
    pub fields: Vec<Field>,
    pub facts: fn(&ResourceId, &Value) -> Facts,
}

/// How a child comes inside its parent.
pub struct Nesting {
    /// The list in the parent's ARM body. For maintenance windows, the collection beside it.
    pub arm_list: &'static str,
    pub inline: Inline,
    /// Whether to ask for it by its own id. If not, the list that it comes in proves that it is gone.
    pub addressable: bool,
    /// Whether one that was declared inline and is gone is `missing`, rather than a change to its parent.
    pub stands_alone: bool,
    /// Judges one that no state declares.
    pub added: fn(child: &LiveResource) -> Verdict,
}

/// The block of the parent's azurerm record that holds children.
#[derive(Clone, Copy)]
pub enum Inline {
    Never,
    /// Only ever holds what the user wrote there.
    Declared(&'static str),
    /// Holds what the user wrote there, but a refresh also copies in every other child.
    MaybeMirrored(&'static str),
    /// One block for each of a few fixed names: the block, then the name in Azure.
    Named(&'static [(&'static str, &'static str)]),
}

impl Inline {
    /// The block that all children share, if there is one.
    pub fn block(self) -> Option<&'static str> {
        match self {
            Self::Never | Self::Named(_) => None,
            Self::Declared(block) | Self::MaybeMirrored(block) => Some(block),
        }
    }

    /// Each block, with its child's name if that is fixed.
    pub fn blocks(self) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
        let named = if let Self::Named(named) = self { named } else { &[] };
        let shared = self.block().map(|block| (block, None));
        shared.into_iter().chain(named.iter().map(|&(block, name)| (block, Some(name))))
    }

    /// The block that would hold a child of this name.
    pub fn block_of(self, name: &str) -> Option<&'static str> {
        self.blocks()
            .find(|(_, fixed)| fixed.is_none_or(|fixed| fixed.eq_ignore_ascii_case(name)))
            .map(|(block, _)| block)
    }
}

impl Family {
    /// A family with no fields, to build others from.
    pub fn new(arm_type: &'static str, api_version: &'static str, noun: &'static str) -> Self {
        Self {
            arm_type,
            api_version,
            noun,
            terraform_types: &[],
            associations: &[],
            witnesses: &[],
            nesting: None,
            fields: Vec::new(),
            facts: |_, _| Facts::None,
        }
    }

    pub fn is(&self, arm_type: &str) -> bool {
        self.arm_type == arm_type
    }

    pub fn is_generic(&self) -> bool {
        self.arm_type.is_empty()
    }

    /// The last part of its type, which precedes its name in an id.
    pub fn collection(&self) -> &'static str {
        split_last(self.arm_type, b'/').1
    }

    pub fn children(&self) -> impl Iterator<Item = (&'static Family, &'static Nesting)> + use<> {
        let parent = self.arm_type;
        FAMILIES.iter().filter_map(move |child| {
            let nesting = child.nesting.as_ref()?;
            (child.arm_type.starts_with(parent) && split_last(child.arm_type, b'/').0 == parent)
                .then_some((child, nesting))
        })
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name() == name)
    }

    /// The top-level attributes of an azurerm record that its fields are read from, with repeats.
    pub fn attributes(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().flat_map(|field| {
            let own = field.names.iter().filter_map(|name| name.split('.').next());
            own.chain(field.siblings.iter().copied())
        })
    }

    pub fn is_detailed(&self, body: &Value) -> bool {
        self.witnesses.is_empty() || self.witnesses.iter().any(|witness| !body.at("properties").at(witness).is_null())
    }
}

impl fmt::Debug for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.noun)
    }
}
