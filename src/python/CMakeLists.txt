nexa_layer(python USES run)

# The worker's source is built into the binary. Each module imports only those before it.
set(worker_modules "")
foreach(module results transport errors calls values blocks program objects tools main)
  file(READ worker/${module}.py source)
  string(APPEND worker_modules "    Module{\"${module}\", R\"python(${source})python\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS worker/${module}.py)
endforeach()
file(READ worker/bootstrap.py worker_bootstrap)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS worker/bootstrap.py)
configure_file(source.cpp.in source.cpp @ONLY)
target_sources(nexa_python PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/source.cpp)
