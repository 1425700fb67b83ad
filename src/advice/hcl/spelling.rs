//! Azure answers in any case, and the provider's validators take one only.

use serde_json::Value;

use crate::model::id::ResourceId;
use crate::model::json::ArmBody;
use crate::resources::FAMILIES;

/// The fixed words of ids that settings refer to, besides those in the families' types.
const ID_WORDS: &str = "subscriptions providers Microsoft.Compute Microsoft.ManagedIdentity Microsoft.KeyVault \
    Microsoft.OperationalInsights Microsoft.ContainerRegistry userAssignedIdentities workspaces vaults registries \
    publicIPPrefixes applicationGateways applicationSecurityGroups ddosProtectionPlans privateDnsZones dnsZones \
    serviceEndpointPolicies diskEncryptionSets proximityPlacementGroups hostGroups capacityReservationGroups snapshots";

/// The attributes whose values are seen in several cases, each with the provider's spellings.
const ENUMERATIONS: [(&str, &str); 9] = [
    ("sku", "Basic Standard"),
    ("allocation_method", "Static Dynamic"),
    ("protocol", "Tcp Udp Icmp Esp Ah All Http Https"),
    ("access", "Allow Deny"),
    ("direction", "Inbound Outbound"),
    ("identity.type", "SystemAssigned UserAssigned"),
    ("private_dns_zone_id", "System None"),
    ("network_profile.load_balancer_sku", "basic standard"),
    ("network_profile.load_balancer_profile.backend_pool_type", "NodeIPConfiguration NodeIP"),
];

pub fn id(id: &ResourceId) -> String {
    let known = || FAMILIES.iter().flat_map(|family| family.arm_type.split('/')).chain(ID_WORDS.split(' '));
    let written = id.to_string();
    let mut parts: Vec<_> = written.split('/').collect();
    let mut is_namespace = false;
    for (place, part) in parts.iter_mut().enumerate() {
        let is_collection = place % 2 == 1;
        if is_collection || is_namespace {
            *part = known().find(|word| word.eq_ignore_ascii_case(part)).unwrap_or(part);
        }
        is_namespace = is_collection && *part == "providers";
    }
    parts.join("/")
}

pub fn value(attribute: &str, given: &Value) -> Value {
    match given {
        Value::Array(items) => items.iter().map(|item| value(attribute, item)).collect(),
        Value::String(text) => {
            let words = ENUMERATIONS.iter().filter(|(name, _)| *name == attribute).flat_map(|(_, all)| all.split(' '));
            let word = words.into_iter().find(|word| word.eq_ignore_ascii_case(text)).map(str::to_owned);
            let is_reference = attribute.ends_with("_id") || attribute.ends_with("_ids");
            let reference = || given.id_at("").filter(|_| is_reference).as_ref().map(id);
            word.or_else(reference).unwrap_or_else(|| text.clone()).into()
        }
        _ => given.clone(),
    }
}

pub fn is_none(value: &Value) -> bool {
    value.says("", "none")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fixed_words_of_an_id_are_respelled_and_its_names_are_not() {
        let given = "/SUBSCRIPTIONS/s/resourcegroups/SUBNETS/providers/microsoft.network/virtualnetworks/providers/subnets/ROUTES";
        assert_eq!(
            id(&ResourceId::parse(given).unwrap()),
            "/subscriptions/s/resourceGroups/SUBNETS/providers/Microsoft.Network/virtualNetworks/providers/subnets/ROUTES"
        );
    }
}
