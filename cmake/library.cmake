# The core as the CMake package `sparselse`, with the target sparselse::sparselse.
include(CMakePackageConfigHelpers)

add_core(sparselse "${SPARSELSE_ISA}")
add_library(sparselse::sparselse ALIAS sparselse)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sparselse)
install(TARGETS sparselse EXPORT sparselseTargets)
install(EXPORT sparselseTargets NAMESPACE sparselse:: DESTINATION ${package_dir})
install(DIRECTORY src_cpp/include/sparselse DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
write_basic_package_version_file(sparselseConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/sparselseConfig.cmake ${PROJECT_BINARY_DIR}/sparselseConfigVersion.cmake
        DESTINATION ${package_dir})

if(SPARSELSE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(benchmarks/cpp)
endif()
