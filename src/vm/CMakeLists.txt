nexa_layer(vm USES check value)
