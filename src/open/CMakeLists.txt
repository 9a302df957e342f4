nexa_layer(open USES runtime)
target_compile_definitions(nexa_open PRIVATE NEXA_VERSION="${PROJECT_VERSION}")
