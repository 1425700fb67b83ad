//! Fixes for what a state holds, where Azure, a plan or another state disagrees.

use serde_json::Value;

use super::{Case, adopt, az, finish_import, import, run, say, undo};
use crate::advice::hcl;
use crate::advice::shell::Command;
use crate::model::declared::Role;
use crate::model::json::ArmBody;
use crate::model::live::LiveResource;
use crate::report::context::{Fix, Step};
use crate::resources::{SUBNET, family_of};

const REDACTED: &str = "(sensitive)";

pub fn missing(case: &Case) -> Vec<Fix> {
    let (address, name) = (case.address(), case.id.name());
    let is_standalone =
        case.index.owners(&case.id).iter().any(|(record, _)| record.role == Role::Owner && *record.address == *address);
    let mut forget = vec![run("Check that it is gone: this should fail.", az::command("show", &case.id))];
    // The address of an inline child is its parent's, which must stay in the state.
    if is_standalone {
        forget.extend([
            say(format!("Remove {address} from the configuration, with all that refers to it.")),
            run("Drop it from the state.", Command::new("terraform state rm").word(address)),
        ]);
    } else {
        forget.push(say(format!("Remove what declares `{name}` from {address}.")));
        forget.extend(case.record_edit());
    }
    let create = [
        case.plan("It should create the resource, and destroy nothing."),
        run("Create it. It comes back empty, and a public IP gets a new address.", case.terraform("apply")),
    ];
    vec![adopt("Accept that it is gone", forget), undo("Create it again", create)]
}

pub fn changed(case: &Case) -> Vec<Fix> {
    let added = added_children(case);
    let mut fixes = if added.is_empty() { Vec::new() } else { children(case, &added) };
    // One finding can hold children that were added and children that were deleted.
    if added.is_empty() || case.finding.actual.as_object().is_some_and(|all| all.len() > added.len()) {
        let edit = [edit(case)].into_iter().chain(case.record_edit());
        fixes.extend([adopt("Keep Azure's value", edit), undo("Restore the declared value", reapply(case))]);
    }
    fixes
}

fn reapply(case: &Case) -> [Step; 2] {
    [
        case.plan("Stop if it would replace the resource. If it shows nothing, `ignore_changes` hides the attribute."),
        run("Apply it.", case.terraform("apply")),
    ]
}

fn edit(case: &Case) -> Step {
    let (attribute, address) = (case.finding.attribute.as_deref().unwrap_or_default(), case.address());
    let actual = &case.finding.actual;
    if actual.is_null() {
        return say(format!("Remove `{attribute}` from {address}."));
    }
    if actual.to_string().contains(REDACTED) {
        return say(format!("Give `{attribute}` of {address} the value that it has in Azure. It is sensitive."));
    }
    // These values are by the name of an inline child, where null means unset or deleted.
    if actual.is_object() {
        return say(format!("Make `{attribute}` of {address} match Azure, where null means absent: {actual}."));
    }
    let lines = match attribute.strip_prefix("default_node_pool.") {
        Some(_) => hcl::assignment(attribute, actual).filter(|_| attribute.matches('.').count() == 1),
        None => case.live().and_then(|resource| hcl::setting(resource, attribute, case.index)),
    };
    let is_azurerm = address.split('.').any(|part| part.starts_with("azurerm_"));
    match lines.filter(|_| is_azurerm) {
        None => say(format!("Give `{attribute}` of {address} the value that Azure has, which in JSON is {actual}.")),
        lines => say(format!("Set `{attribute}` of {address} like this, and leave the rest as it is.")).with_hcl(lines),
    }
}

/// The finding's values are by child name, and an added child has no declared one.
fn added_children<'a>(case: &'a Case) -> Vec<&'a LiveResource> {
    let attribute = case.finding.attribute.as_deref();
    let family = family_of(&case.id)
        .children()
        .find(|(family, nesting)| attribute == nesting.inline.block().or(family.terraform_types.first().copied()));
    let (Some((family, _)), Value::Object(actual)) = (family, &case.finding.actual) else { return Vec::new() };
    let names = actual.iter().filter(|(_, settings)| settings.is_object()).map(|(name, _)| name);
    names.filter_map(|name| case.index.live.get(&case.id.child(family.collection(), name)?)).collect()
}

fn children(case: &Case, added: &[&LiveResource]) -> Vec<Fix> {
    let address = case.address();
    let declare = |child: &&LiveResource| match child.family.terraform_types {
        [] => say(format!("Add this to {address}.")).with_hcl(hcl::frontend(child, case.index)),
        _ => import(child, &format!("the configuration that holds {address}"), case.index),
    };
    let mut keep: Vec<_> = added.iter().map(declare).collect();
    match added
        .first()
        .and_then(|child| Some((child.family.terraform_types, child.family.nesting.as_ref()?.inline.block())))
    {
        Some(([], _)) => keep.extend(case.record_edit()),
        Some((_, Some(block))) => {
            keep.push(say(format!(
                "If {address} has `{block}` blocks of its own, add one more of those instead: the two forms undo each other."
            )));
            keep.extend(finish_import());
        }
        _ => keep.extend(finish_import()),
    }
    let delete = added.iter().flat_map(|child| match case.index.balancer_host(&child.id) {
        Some(_) => vec![az::ask_support(&child.id)],
        None => az::check_and_delete(child),
    });
    vec![adopt("Declare what was added", keep), undo("Delete what was added", delete)]
}

pub fn binding(case: &Case) -> Vec<Fix> {
    let (attribute, address) = (case.finding.attribute.as_deref().unwrap_or_default(), case.address());
    let accept = match case.finding.actual.id_at("") {
        Some(bound) => say(format!("Point {address} at what is bound now."))
            .with_hcl(hcl::assignment(attribute, &hcl::spelled_id(&bound).into())),
        None => say(format!("Remove the binding `{attribute}` that {address} declares.")),
    };
    let accept = adopt("Keep the binding as it is now", [accept].into_iter().chain(case.record_edit()));
    if !family_of(&case.id).is(SUBNET) {
        let steps = [
            case.plan("A pool cannot change subnets in place, so it is rotated or replaced."),
            run("Apply it.", case.terraform("apply")).losing(az::loss(&case.id, None)),
        ];
        return vec![accept, undo("Move the pool back", steps)];
    }
    let check = run("See what the subnet is bound to now.", az::command("show", &case.id));
    if case.finding.declared.is_null() {
        // No state records the route table that AKS attaches for kubenet.
        let steps = [
            check,
            run(
                "Find the cluster's route table. AKS keeps its own in the node resource group.",
                Command::new("az network route-table list").subscription(&case.id).then("--output=table"),
            ),
            run(
                "Attach it, with its id in ROUTE_TABLE_ID.",
                az::command("update", &case.id).then("--route-table=\"${ROUTE_TABLE_ID:?}\""),
            ),
        ];
        return vec![undo("Attach the route table again", steps)];
    }
    let Some(declared) = case.finding.declared.id_at("") else {
        return vec![accept, undo("Restore the binding", reapply(case))];
    };
    let flag = format!("--{}", attribute.trim_end_matches("_id").replace('_', "-"));
    let steps = [
        check,
        run(
            format!("Check that `{}` still exists, and suits today's traffic.", declared.name()),
            az::command("show", &declared),
        ),
        run("Bind it again.", az::command("update", &case.id).flag(&flag, &declared.to_string())),
    ];
    vec![accept, undo("Restore the binding", steps)]
}

pub fn replacement(case: &Case) -> Vec<Fix> {
    let (address, actual) = (case.address(), &case.finding.actual);
    let keep = match case.finding.attribute.as_deref() {
        None => run(
            "If it is tainted and healthy, clear the taint. Otherwise drop `-replace`, or the `replace_triggered_by` that fired.",
            Command::new("terraform untaint").word(address),
        ),
        Some(attribute) if actual.is_null() || actual == REDACTED => {
            say(format!("Give `{attribute}` of {address} its old value."))
        }
        Some(attribute) => {
            say(format!("Set `{attribute}` of {address} to {actual}.")).with_hcl(hcl::assignment(attribute, actual))
        }
    };
    let go_ahead = [
        case.plan("Go on only if the replacement is what you want."),
        run("Apply it.", case.terraform("apply")).losing(az::loss(&case.id, case.live())),
    ];
    vec![
        adopt("Keep the resource", [keep, case.plan("It should replace nothing.")]),
        undo("Let it be replaced", go_ahead),
    ]
}

pub fn double_ownership(case: &Case) -> Vec<Fix> {
    let kept = case.finding.source.as_deref().unwrap_or_default();
    let others =
        case.index.owners(&case.id).iter().filter(|(record, state)| record.role == Role::Owner && state.name != kept);
    let steps = others.flat_map(|(record, state)| {
        let (address, state) = (&*record.address, &state.name);
        let check = run(
            format!("In the folder of {state}, check that this is the same resource."),
            Command::new("terraform state show").word(address),
        );
        match hcl::removed(address) {
            Some(block) => vec![
                check,
                say("Put this in place of its resource block. It needs Terraform 1.7.").with_hcl(Some(block)),
                run("Apply, if the plan forgets it and destroys nothing.", Command::new("terraform apply")),
            ],
            None => vec![
                check,
                run("Drop it from that state. Azure is not touched.", Command::new("terraform state rm").word(address)),
                say("Remove it from that configuration before the next apply."),
            ],
        }
    });
    let choice = say(format!("These steps leave it in {kept}. Any one of the states will do."));
    vec![adopt("Keep it in one state", [choice].into_iter().chain(steps))]
}
