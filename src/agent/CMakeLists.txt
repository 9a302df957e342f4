nexa_layer(agent USES run providers mcp PRIVATE Boost::headers)
