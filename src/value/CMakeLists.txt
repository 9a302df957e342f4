find_package(Boost 1.81 REQUIRED CONFIG)
# The archive is preferred, because each shared library costs start-up time.
find_library(PCRE2_LIBRARY NAMES libpcre2-8.a pcre2-8 REQUIRED)

nexa_layer(value USES catalog support PRIVATE Boost::headers utf8proc ${PCRE2_LIBRARY})
