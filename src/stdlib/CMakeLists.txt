nexa_layer(stdlib USES run PRIVATE Boost::headers)
