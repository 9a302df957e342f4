nexa_layer(jobs USES run)
