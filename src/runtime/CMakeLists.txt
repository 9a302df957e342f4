nexa_layer(runtime USES run stdlib)
