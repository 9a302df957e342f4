nexa_layer(agent USES run providers PRIVATE Boost::headers)
