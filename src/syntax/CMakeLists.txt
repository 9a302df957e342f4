nexa_layer(syntax USES support)
