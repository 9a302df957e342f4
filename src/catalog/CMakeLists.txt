nexa_layer(catalog USES support)
