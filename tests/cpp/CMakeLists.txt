foreach(name allocations builders estimates noise threads)
  add_executable(test_${name} ${name}.cpp)
  target_link_libraries(test_${name} PRIVATE sparselse::sparselse)
  target_compile_options(test_${name} PRIVATE ${warnings})
  add_test(NAME ${name} COMMAND test_${name})
endforeach()

# These reach into the core. The others use it as a caller does.
use_core_headers(test_builders "${SPARSELSE_ISA}")
use_core_headers(test_threads "${SPARSELSE_ISA}")

# Eigen allocates through these; the test replaces operator new itself.
target_link_options(test_allocations PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
