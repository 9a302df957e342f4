nexa_layer(run USES vm journal io config)
