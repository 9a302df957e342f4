nexa_layer(runtime USES run python agent jobs stdlib data)
