add_executable(time_builders builders.cpp)
target_link_libraries(time_builders PRIVATE sparselse::sparselse)
use_core_headers(time_builders "${SPARSELSE_ISA}")
