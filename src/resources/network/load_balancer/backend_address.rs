//! The members of a backend pool. `addresses` is the provider's name for them: ARM gives them no URL.

use super::{judge_added, part_of_balancer};
use crate::resources::network::API_VERSION;
use crate::resources::{Family, Field, Nesting, Verdict};

pub fn family() -> Family {
    Family {
        terraform_types: &["azurerm_lb_backend_address_pool_address"],
        nesting: Some(Nesting {
            addressable: false,
            // Azure lists here each network interface that joins the pool from its own side.
            added: |member| if member.setting("interface").is_null() { judge_added(member) } else { Verdict::Same },
            ..part_of_balancer("properties.loadBalancerBackendAddresses")
        }),
        fields: vec![
            // The provider records neither for the members of a cross-region load balancer, whatever Azure has.
            Field::text("ip_address", "properties.ipAddress").computed(),
            Field::text("virtual_network_id", "properties.virtualNetwork.id").computed(),
            Field::text("backend_address_ip_configuration_id", "properties.loadBalancerFrontendIPConfiguration.id"),
            Field::text("interface", "properties.networkInterfaceIPConfiguration.id").evidence(),
        ],
        ..Family::new("Microsoft.Network/loadBalancers/backendAddressPools/addresses", API_VERSION, "backend address")
    }
}
