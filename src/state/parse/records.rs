//! Turns one resource instance into records: its own, and one for each child declared inside it.

use std::borrow::Cow;

use serde_json::Value;

use super::attributes::ROTATION_NAME;
use super::azapi::{is_copy, unclaimed, unclaimed_within};
use crate::input::Tree;
use crate::model::declared::{Record, Role, State, Status};
use crate::model::id::ResourceId;
use crate::model::json::ArmBody;
use crate::resources::{self, Claims, FAMILIES, Inline};

/// Any other mode is refused: to skip it would leave its resources without an owner.
#[derive(PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}

pub struct Instance<'a> {
    pub kind: &'a str,
    pub address: &'a str,
    pub status: Status,
    pub attributes: &'a Value,
    /// Dotted paths that Terraform marked as sensitive.
    pub sensitive: &'a [String],
}

#[derive(Default)]
pub struct Collected {
    pub state: State,
    pub has_flat_attributes: bool,
}

pub fn is_azure(kind: &str) -> bool {
    kind.starts_with("azurerm_") || kind.starts_with("azapi_")
}

impl Collected {
    pub fn absorb(&mut self, mut other: Self) {
        // The shorter list moves, so that a long one is never held twice.
        if other.state.records.len() > self.state.records.len() {
            other.state.records.splice(..0, self.state.records.drain(..));
            self.state.records = other.state.records;
        } else {
            self.state.records.extend(other.state.records);
        }
        for (kind, count) in other.state.unchecked {
            *self.state.unchecked.entry(kind).or_default() += count;
        }
        self.state.has_resources |= other.state.has_resources;
        self.has_flat_attributes |= other.has_flat_attributes;
    }

    pub fn add(&mut self, instance: &Instance) {
        self.state.has_resources = true;
        if !is_azure(instance.kind) {
            return;
        }
        let records = &mut self.state.records;
        let added = match instance.kind {
            "azapi_resource" => azapi(instance, Role::Owner, records),
            "azapi_update_resource" => azapi(instance, Role::Overlay, records),
            _ => azurerm(instance, records),
        };
        if added.is_none() {
            *self.state.unchecked.entry(instance.kind.to_owned()).or_default() += 1;
        }
    }
}

impl Instance<'_> {
    fn record(&self, id: ResourceId, role: Role, claims: Claims, attributes: &Value) -> Record {
        Record {
            family: resources::family_of(&id),
            id,
            address: self.address.into(),
            role,
            status: self.status,
            claims,
            rotation_name: attributes
                .get(ROTATION_NAME)
                .and_then(Value::as_str)
                .filter(|name| !name.is_empty())
                .map(Into::into),
        }
    }

    /// The sensitive paths as seen from inside a block, led by `prefix`.
    fn sensitive_within(&self, block: &str, prefix: &str) -> Vec<String> {
        let within = |path: &String| match path.strip_prefix(block).and_then(|rest| rest.strip_prefix('.')) {
            // azapi's children keep or drop their `properties` level by type, so any mark covers the child.
            Some(rest) if prefix.is_empty() => Some(rest.to_owned()),
            Some(_) => Some(prefix.to_owned()),
            None => block.split('.').zip(path.split('.')).all(|(a, b)| a == b).then(|| prefix.to_owned()),
        };
        self.sensitive.iter().filter_map(within).collect()
    }
}

fn azurerm(instance: &Instance, records: &mut Vec<Record>) -> Option<()> {
    let attributes = instance.attributes;
    let association = FAMILIES.iter().flat_map(|family| family.associations).find(|(kind, _)| *kind == instance.kind);
    let (id, role) = match association {
        Some((_, target)) => (attributes.id_at(target)?, Role::Association),
        None => (attributes.id_at("id")?, Role::Owner),
    };
    let family = resources::family_of(&id);
    if role == Role::Owner
        && !family.terraform_types.contains(&instance.kind)
        && !(family.is_generic() && owns_listed(&id, attributes))
    {
        return None;
    }
    let children = family.children().filter(|_| role == Role::Owner);
    let blocks = children.flat_map(|child| child.1.inline.blocks().map(move |block| (child, block)));
    for ((child_family, nesting), (block, fixed_name)) in blocks {
        let role =
            Role::Inline { block: block.into(), maybe_mirror: matches!(nesting.inline, Inline::MaybeMirrored(_)) };
        let sensitive = instance.sensitive_within(block, "");
        for child in attributes.list_at(block) {
            let Some(child_id) =
                fixed_name.or(child.text_at("name")).and_then(|name| id.child(child_family.collection(), name))
            else {
                continue;
            };
            records.push(instance.record(
                child_id,
                role.clone(),
                Claims::from_azurerm(child_family, child, &sensitive),
                child,
            ));
        }
    }
    records.push(instance.record(id, role, Claims::from_azurerm(family, attributes, instance.sensitive), attributes));
    Some(())
}

/// Whether an azurerm record is a resource of ARM's generic list. Many types borrow their target's id,
/// such as a storage account's network rules; those have no name and no tags of their own.
fn owns_listed(id: &ResourceId, attributes: &Value) -> bool {
    is_listed(id)
        && attributes.says("name", id.name())
        && ["tags", "location"].iter().any(|key| attributes.get(key).is_some())
}

/// Role assignments, locks, policies, budgets and deployments sit on a group but are not in its list of resources.
fn is_listed(id: &ResourceId) -> bool {
    const UNLISTED: [&str; 5] = [
        "microsoft.authorization/",
        "microsoft.resources/",
        "microsoft.consumption/",
        "microsoft.costmanagement/",
        "microsoft.policyinsights/",
    ];
    let arm_type = id.arm_type();
    id.is_top_level() && !UNLISTED.iter().any(|namespace| arm_type.starts_with(namespace))
}

fn azapi(instance: &Instance, role: Role, records: &mut Vec<Record>) -> Option<()> {
    let attributes = instance.attributes;
    let id = attributes.id_at("resource_id").or_else(|| attributes.id_at("id"))?;
    let family = resources::family_of(&id);
    if family.is_generic() && !is_listed(&id) {
        return None;
    }
    let body = azapi_body(attributes.at("body"));
    for (child_family, nesting) in family.children() {
        let block = format!("body.{}", nesting.arm_list);
        let sensitive = instance.sensitive_within(&block, "body");
        for child in body.list_at(nesting.arm_list) {
            let Some(child_id) = child.text_at("name").and_then(|name| id.child(child_family.collection(), name))
            else {
                continue;
            };
            let claims = Claims::from_azapi(child_family, child, &Value::Null, &sensitive)
                .without(child_family, &unclaimed_within(attributes, nesting.arm_list));
            let child_role = if role == Role::Owner {
                Role::Inline { block: block.as_str().into(), maybe_mirror: is_copy(child) }
            } else if is_copy(child) {
                continue;
            } else {
                Role::Overlay
            };
            records.push(instance.record(child_id, child_role, claims, &Value::Null));
        }
    }
    records.push(instance.record(
        id,
        role,
        Claims::from_azapi(family, &body, attributes, instance.sensitive).without(family, &unclaimed(attributes)),
        &Value::Null,
    ));
    Some(())
}

/// azapi 1 keeps the body as a JSON string. Later ones keep a dynamic value, which raw state wraps with its type.
fn azapi_body(body: &Value) -> Cow<'_, Value> {
    let wrapped = body
        .as_object()
        .filter(|members| members.len() == 2 && members.contains_key("type"))
        .and_then(|members| members.get("value"));
    match wrapped.unwrap_or(body) {
        Value::String(text) => Cow::Owned(serde_json::from_str::<Tree>(text).unwrap_or_default().0),
        value => Cow::Borrowed(value),
    }
}
