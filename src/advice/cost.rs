//! Monthly estimates at list price. `docs/fixing.md` names the sources.

use crate::config::{Currency, Price, Prices};
use crate::model::json::ArmBody;
use crate::model::live::LiveResource;
use crate::model::observation::Observation;
use crate::report::context::Cost;
use crate::report::{Finding, Kind};

const LOOKED_UP: &str = "2026-12";
const HOURS_A_MONTH: f64 = 730.0;
// In US dollars an hour.
const STANDARD_ADDRESS: f64 = 0.005;
const BASIC_STATIC_ADDRESS: f64 = 0.0036;
const BASIC_DYNAMIC_ADDRESS: f64 = 0.004;
const FIRST_RULES: f64 = 0.025;
const EXTRA_RULE: f64 = 0.01;
const INCLUDED_RULES: usize = 5;

/// A monthly amount if one is known, and what it is for.
type Estimate = (Option<f64>, String);

pub fn estimate(finding: &Finding, live: &Observation, prices: &Prices) -> Option<Cost> {
    let resource = || live.get(&finding.arm_id()?);
    let (monthly, basis) = match finding.kind {
        Kind::OrphanedPublicIp => address(resource()?, prices),
        Kind::OrphanedLoadBalancer => balancer(resource()?, live, prices),
        Kind::ExtraNodePool => pool(resource()?, live, prices),
        _ => return None,
    };
    let monthly = monthly.map(|amount| (amount * 100.0).round() / 100.0);
    Some(Cost { monthly, currency: prices.currency.0.clone(), basis })
}

/// Adds up quantities, each with its configured monthly price and its built-in hourly one.
fn priced(what: &str, items: &[(usize, Option<Price>, f64)], prices: &Prices) -> Estimate {
    let billed = || items.iter().filter(|(quantity, ..)| *quantity > 0);
    let built_in = |hourly: f64| (prices.currency == Currency::default()).then_some(hourly * HOURS_A_MONTH);
    let total: Option<f64> = billed()
        .map(|(quantity, own, hourly)| Some(*quantity as f64 * own.map(|own| own.0).or(built_in(*hourly))?))
        .sum();
    let origin = match (total, billed().filter(|(_, own, _)| own.is_some()).count()) {
        (None, _) => format!("no price in {} is configured", prices.currency.0),
        (_, 0) => format!("list price of {LOOKED_UP}"),
        (_, own) if own == billed().count() => "configured price".to_owned(),
        _ => format!("configured price and list price of {LOOKED_UP}"),
    };
    (total, format!("{what}; {origin}"))
}

fn free(why: &str) -> Estimate {
    (Some(0.0), why.to_owned())
}

/// The SKU in lower case. ARM leaves it out of the oldest Basic resources.
fn sku(resource: &LiveResource) -> String {
    let global = if resource.setting("sku_tier").says("", "Global") { "global " } else { "" };
    format!("{global}{}", resource.setting("sku").as_str().unwrap_or("basic").to_lowercase())
}

fn address(address: &LiveResource, prices: &Prices) -> Estimate {
    if !address.setting("public_ip_prefix_id").is_null() {
        return free("an address from a prefix is billed with the prefix");
    }
    if address.setting("ip_version").says("", "IPv6") {
        return free("an IPv6 address is free");
    }
    let is_assigned = address.public_ip().is_some_and(|facts| facts.address.is_some());
    let (what, own, hourly) = match sku(address).as_str() {
        "standard" => ("a Standard address", prices.public_ip_standard, STANDARD_ADDRESS),
        "basic" if address.setting("allocation_method").says("", "Static") => {
            ("a static Basic address", prices.public_ip_basic_static, BASIC_STATIC_ADDRESS)
        }
        "basic" if is_assigned => ("a dynamic Basic address", prices.public_ip_basic_dynamic, BASIC_DYNAMIC_ADDRESS),
        "basic" => return free("a dynamic address is not billed while it is unassigned"),
        other => return (None, format!("a {other} address; no price is known")),
    };
    priced(what, &[(1, own, hourly)], prices)
}

fn balancer(balancer: &LiveResource, live: &Observation, prices: &Prices) -> Estimate {
    // NAT rules are free.
    let is_billed = |part: &&LiveResource| matches!(part.family.collection(), "loadBalancingRules" | "outboundRules");
    let rules = live.descendants(&balancer.id).filter(is_billed).count();
    match sku(balancer).as_str() {
        "basic" => free("a Basic load balancer is free"),
        "standard" if rules == 0 => free("a Standard load balancer without balancing or outbound rules is free"),
        "standard" => priced(
            &format!("a Standard load balancer with {rules} rule{}", if rules == 1 { "" } else { "s" }),
            &[
                (1, prices.load_balancer, FIRST_RULES),
                (rules.saturating_sub(INCLUDED_RULES), prices.load_balancer_extra_rule, EXTRA_RULE),
            ],
            prices,
        ),
        other => (None, format!("a {other} load balancer; no price is known")),
    }
}

fn pool(pool: &LiveResource, live: &Observation, prices: &Prices) -> Estimate {
    let Some(size) = pool.setting("vm_size").as_str() else {
        return (None, "its nodes have no single size".to_owned());
    };
    let nodes = pool.setting("node_count").as_u64().unwrap_or(0);
    let what = format!("{nodes} x {size}");
    let cluster = live.get(&pool.id.top_level()).and_then(LiveResource::cluster);
    if pool.pool().is_some_and(|facts| facts.stopped) || cluster.is_some_and(|facts| facts.stopped) {
        return (None, format!("{what}, stopped"));
    }
    if pool.setting("priority").says("", "Spot") {
        return (None, format!("{what}; spot prices vary"));
    }
    match prices.nodes.iter().find(|(name, _)| name.eq_ignore_ascii_case(size)) {
        Some((_, price)) => (Some(nodes as f64 * price.0), format!("{what}; configured price")),
        None => (None, format!("{what}; no price is configured for this size")),
    }
}
