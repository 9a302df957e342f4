nexa_layer(config USES value io)
