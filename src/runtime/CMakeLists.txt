nexa_layer(runtime USES run agent stdlib)
