nexa_layer(check USES syntax catalog)
