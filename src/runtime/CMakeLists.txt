nexa_layer(runtime USES run python agent jobs stdlib data web)
set_source_files_properties(otlp/encoding.cpp PROPERTIES COMPILE_DEFINITIONS NEXA_VERSION="${PROJECT_VERSION}")
