# Every layer that uses SQLite links this target: two copies in one process would undo each other's locks.
# The archive comes first because it starts faster.
find_library(SQLITE_LIBRARY NAMES libsqlite3.a sqlite3 REQUIRED)
add_library(nexa_sqlite INTERFACE)
# The Python module takes the shared library instead, which is the one that Python's `sqlite3` loads.
# So does the installed library, whose host may use SQLite too.
find_library(SQLITE_SHARED_LIBRARY sqlite3 REQUIRED)
target_link_libraries(nexa_sqlite INTERFACE
  $<BUILD_INTERFACE:$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>,${SQLITE_SHARED_LIBRARY},${SQLITE_LIBRARY}>>
  $<INSTALL_INTERFACE:sqlite3>
  Threads::Threads ${CMAKE_DL_LIBS})

nexa_layer(journal USES support io PRIVATE nexa_sqlite)
