# One extension module for each instruction set, and the small one that chooses among them.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3.0.2 CONFIG REQUIRED)

if(SPARSELSE_ISA)
  set(variants ${SPARSELSE_ISA})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm")
  set(variants baseline avx2 avx512)
else()
  set(variants baseline)
endif()

if(MINGW)
  add_link_options(-static)  # so that the modules need none of the compiler's DLLs
endif()

pybind11_add_module(_cpu NO_EXTRAS src_cpp/bindings/cpu.cpp)
target_compile_options(_cpu PRIVATE ${warnings})
install(TARGETS _cpu DESTINATION sparselse)

file(GLOB binding_sources CONFIGURE_DEPENDS src_cpp/bindings/*.cpp)
list(FILTER binding_sources EXCLUDE REGEX "/cpu\\.cpp$")

foreach(isa IN LISTS variants)
  add_core(core_${isa} ${isa})
  pybind11_add_module(_core_${isa} NO_EXTRAS ${binding_sources})
  target_link_libraries(_core_${isa} PRIVATE core_${isa})
  target_compile_definitions(_core_${isa} PRIVATE SPARSELSE_MODULE=_core_${isa})
  use_core_headers(_core_${isa} ${isa})
  target_compile_options(_core_${isa} PRIVATE $<$<CONFIG:Release>:-O2>)
  set_target_properties(_core_${isa} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  install(TARGETS _core_${isa} DESTINATION sparselse)
  string(TOUPPER ${isa} upper)
  target_compile_definitions(_cpu PRIVATE SPARSELSE_HAS_${upper}=1)
endforeach()
