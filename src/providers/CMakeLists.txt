nexa_layer(providers USES value io)
