nexa_layer(stdlib USES run)
