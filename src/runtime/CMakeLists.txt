nexa_layer(runtime USES run python agent stdlib)
