nexa_layer(intent USES runtime survey)
