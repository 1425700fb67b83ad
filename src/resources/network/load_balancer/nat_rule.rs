//! Inbound NAT rules.

use super::{frontend_port_range, inbound, judge_added, part_of_balancer};
use crate::model::live::LiveResource;
use crate::resources::network::API_VERSION;
use crate::resources::schema::group::join;
use crate::resources::{Family, Field, Nesting, Verdict};

pub fn family() -> Family {
    let own = vec![
        Field::number("frontend_port", "properties.frontendPort"),
        Field::text("backend_address_pool_id", "properties.backendAddressPool.id"),
        Field::text("target", "properties.backendIPConfiguration.id").evidence(),
    ];
    Family {
        terraform_types: &["azurerm_lb_nat_rule"],
        witnesses: &["protocol"],
        nesting: Some(Nesting {
            added: |rule| if comes_from_a_pool(rule) { Verdict::Same } else { judge_added(rule) },
            ..part_of_balancer("properties.inboundNatRules")
        }),
        fields: join([inbound(), frontend_port_range(), own]),
        ..Family::new("Microsoft.Network/loadBalancers/inboundNatRules", API_VERSION, "NAT rule")
    }
}

/// Azure makes one rule from a NAT pool for each instance of a scale set, and calls it `POOL.INSTANCE`.
/// Such a rule names no backend pool.
fn comes_from_a_pool(rule: &LiveResource) -> bool {
    let numbered = rule.id.name().rsplit_once('.').is_some_and(|(_, instance)| instance.parse::<u32>().is_ok());
    let target = rule.setting("target").as_str();
    numbered
        && rule.setting("backend_address_pool_id").is_null()
        && target.is_none_or(|target| target.to_ascii_lowercase().contains("/virtualmachinescalesets/"))
}
