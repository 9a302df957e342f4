nexa_layer(web USES agent PRIVATE Boost::headers)
