find_package(fmt REQUIRED GLOBAL)

nexa_layer(support PUBLIC fmt::fmt PRIVATE utf8proc)
