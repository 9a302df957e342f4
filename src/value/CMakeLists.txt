find_package(Boost 1.81 REQUIRED CONFIG)

nexa_layer(value USES catalog support PRIVATE Boost::headers)
