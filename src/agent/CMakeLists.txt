nexa_layer(agent USES run providers mcp)
