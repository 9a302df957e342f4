nexa_layer(data USES run stdlib PRIVATE nexa_sqlite)
