nexa_layer(serve USES runtime mcp PRIVATE Boost::headers)
