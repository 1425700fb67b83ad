//! Routes, standalone or inline.

use super::{API_VERSION, platform};
use crate::model::json::ArmBody;
use crate::model::live::LiveResource;
use crate::resources::{Family, Field, Inline, Nesting, Verdict};

pub const ROUTE: &str = "Microsoft.Network/routeTables/routes";

pub fn family() -> Family {
    Family {
        terraform_types: &["azurerm_route"],
        witnesses: &["nextHopType"],
        nesting: Some(Nesting {
            arm_list: "properties.routes",
            inline: Inline::MaybeMirrored("route"),
            addressable: true,
            stands_alone: false,
            added: judge_added,
        }),
        fields: vec![
            Field::text("address_prefix", "properties.addressPrefix"),
            Field::text("next_hop_type", "properties.nextHopType").judge(|change| {
                Verdict::critical_if(
                    change.actual.says("", "Internet"),
                    "This traffic now goes straight to the Internet.",
                )
            }),
            Field::text("next_hop_in_ip_address", "properties.nextHopIpAddress"),
        ],
        ..Family::new(ROUTE, API_VERSION, "route")
    }
}

fn judge_added(route: &LiveResource) -> Verdict {
    // They come and go with every node, so they are not worth listing.
    if platform::is_node_route(&route.id) {
        Verdict::Same
    } else {
        platform::made(route.id.name()).unwrap_or(Verdict::DRIFT)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::resources::testing::Azure;

    #[test]
    fn routes_that_the_platform_adds_are_no_drift() {
        for (name, verdict) in [
            ("aks-nodepool1-12355964-vmss000000____102440024", "same"),
            ("aks-agentpool-12355964-0", "same"),
            ("Microsoft.Sql-managedInstances_UseOnly_mi-Storage", "expected"),
            ("aks-to-firewall", "warning"),
            ("aks-temp-20250101", "warning"),
        ] {
            let route = Azure::has(&format!("Microsoft.Network/routeTables/t/routes/{name}"), json!({}));
            assert_eq!(route.undeclared(), verdict, "{name}");
        }
    }

    #[test]
    fn a_route_that_now_bypasses_its_appliance_is_critical() {
        let against = |hop| {
            Azure::has("Microsoft.Network/routeTables/t/routes/r", json!({"nextHopType": hop}))
                .against(json!({"next_hop_type": "VirtualAppliance"}))
        };
        assert_eq!(against("Internet"), ["next_hop_type: critical"]);
        assert_eq!(against("None"), ["next_hop_type: warning"]);
    }
}
