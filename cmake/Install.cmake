# `cmake --install` gives the command, and the library as the package Nexa with the target Nexa::nexa.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/nexa)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Nexa)

add_library(nexa_library INTERFACE)
set_target_properties(nexa_library PROPERTIES EXPORT_NAME nexa)
target_link_libraries(nexa_library INTERFACE nexa_runtime)
target_compile_features(nexa_library INTERFACE cxx_std_20)

install(TARGETS nexa)
install(TARGETS nexa_library nexa_sqlite EXPORT NexaTargets INCLUDES DESTINATION ${header_folder})
foreach(layer ${library_layers})
  install(TARGETS nexa_${layer} EXPORT NexaTargets)
  install(DIRECTORY src/${layer} DESTINATION ${header_folder} FILES_MATCHING PATTERN *.h)
endforeach()

write_basic_package_version_file(NexaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT NexaTargets NAMESPACE Nexa:: DESTINATION ${package_folder})
install(FILES cmake/NexaConfig.cmake ${PROJECT_BINARY_DIR}/NexaConfigVersion.cmake DESTINATION ${package_folder})
