nexa_layer(mcp USES run providers)
target_compile_definitions(nexa_mcp PRIVATE NEXA_VERSION="${PROJECT_VERSION}")
