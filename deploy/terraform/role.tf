locals {
  # tests/cli/permissions.rs holds these lists to the requests that azdrift makes, in both directions.
  actions = [
    "Microsoft.Authorization/roleAssignments/read",
    "Microsoft.Authorization/roleDefinitions/read",
    "Microsoft.ContainerService/managedClusters/agentPools/read",
    "Microsoft.ContainerService/managedClusters/maintenanceConfigurations/read",
    "Microsoft.ContainerService/managedClusters/read",
    "Microsoft.Insights/eventtypes/values/read",
    "Microsoft.Network/loadBalancers/backendAddressPools/read",
    "Microsoft.Network/loadBalancers/frontendIPConfigurations/read",
    "Microsoft.Network/loadBalancers/inboundNatRules/read",
    "Microsoft.Network/loadBalancers/loadBalancingRules/read",
    "Microsoft.Network/loadBalancers/outboundRules/read",
    "Microsoft.Network/loadBalancers/probes/read",
    "Microsoft.Network/loadBalancers/read",
    "Microsoft.Network/natGateways/read",
    "Microsoft.Network/networkSecurityGroups/read",
    "Microsoft.Network/networkSecurityGroups/securityRules/read",
    "Microsoft.Network/publicIPAddresses/read",
    "Microsoft.Network/routeTables/read",
    "Microsoft.Network/routeTables/routes/read",
    "Microsoft.Network/virtualNetworks/read",
    "Microsoft.Network/virtualNetworks/subnets/read",
    "Microsoft.ResourceGraph/resources/read",
    "Microsoft.Resources/subscriptions/providers/read",
    "Microsoft.Resources/subscriptions/resourceGroups/read",
    "Microsoft.Resources/subscriptions/resources/read",
  ]

  # For `scope.management_groups`, which lists the subscriptions under a group.
  on_group      = can(regex("(?i)/managementGroups/", var.scopes[0]))
  group_actions = ["Microsoft.Management/managementGroups/read", "Microsoft.Management/managementGroups/descendants/read"]

  # This module itself puts an identity in a state.
  other_types = setunion(var.other_types, ["Microsoft.ManagedIdentity/userAssignedIdentities"])
}

resource "azurerm_role_definition" "this" {
  count = var.role == "custom" ? 1 : 0

  name              = var.name
  description       = "Reads what azdrift compares with Terraform state."
  scope             = var.scopes[0]
  assignable_scopes = var.scopes

  permissions {
    actions = concat(local.actions, local.on_group ? local.group_actions : [], [for type in local.other_types : "${type}/read"])
  }
}
