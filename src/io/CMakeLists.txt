find_package(Boost 1.81 REQUIRED GLOBAL)
find_package(Threads REQUIRED GLOBAL)
# Only the headers of libcurl and libpq: each takes 8 ms to load, so it is opened on first use.
find_path(CURL_HEADERS curl/curl.h REQUIRED)
find_path(PQ_HEADERS libpq-fe.h PATH_SUFFIXES postgresql REQUIRED)
find_path(EDIT_HEADERS histedit.h REQUIRED) # Opened on first use too.
find_path(XXHASH_HEADERS xxhash.h REQUIRED)
# From the archive the linker takes the two digests alone. Loading the shared library would cost 1.4 ms.
find_library(CRYPTO_LIBRARY NAMES libcrypto.a crypto REQUIRED)

nexa_layer(io USES support PRIVATE Boost::headers Threads::Threads ${CRYPTO_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(nexa_io SYSTEM PRIVATE ${CURL_HEADERS} ${EDIT_HEADERS} ${PQ_HEADERS} ${XXHASH_HEADERS})
