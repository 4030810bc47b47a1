cmake_minimum_required(VERSION 3.20)
project(sparselse VERSION 0.2.0 LANGUAGES CXX)

set(SPARSELSE_ISA "" CACHE STRING
    "baseline, avx2 or avx512. Empty: baseline for the C++ library, all three for Python")
option(SPARSELSE_PYTHON "Build the Python modules instead of the C++ library" OFF)
option(SPARSELSE_TESTS "Build the C++ tests and benchmark" OFF)
option(SPARSELSE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(NOT SPARSELSE_ISA MATCHES "^(baseline|avx2|avx512|)$")
  message(FATAL_ERROR "SPARSELSE_ISA is '${SPARSELSE_ISA}'; use baseline, avx2 or avx512")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL MSVC)
  message(FATAL_ERROR "MSVC lacks the vector extensions that sparselse needs; use MinGW-w64's GCC")
endif()

include(GNUInstallDirs)

# Eigen 5 does not answer a request for 3.4, nor 3.4.0 one for a range.
find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "Found Eigen ${Eigen3_VERSION}; sparselse needs 3.4 or later")
endif()
find_package(Threads REQUIRED)

set(flags_baseline "")
set(flags_avx2 -mavx2 -mfma)
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC spills wide vectors as if it had aligned the stack for them, which on Windows it has not.
  list(APPEND flags_avx2 -Wa,-muse-unaligned-vector-move)
endif()
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512vl -mavx512bw)

# GCC's own AVX-512 headers trip its test for uninitialized values, and -Wpsabi is about vectors
# passed between functions that are always inlined.
set(warnings -Wall -Wextra -Wshadow -Wno-psabi
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>"
    $<$<BOOL:${SPARSELSE_WERROR}>:-Werror>)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src_cpp/core/*.cpp)

# Settings for code that includes the core's own headers. Eigen gets another namespace there, so
# that the linker cannot mix its functions with a user's, compiled for another instruction set.
function(use_core_headers target isa)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src_cpp)
  target_compile_definitions(${target} PRIVATE Eigen=SparselseEigen)
  target_compile_options(${target} PRIVATE ${flags_${isa}} ${warnings})
endfunction()

function(add_core target isa)
  add_library(${target} STATIC ${core_sources})
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src_cpp/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PUBLIC Eigen3::Eigen Threads::Threads)
  use_core_headers(${target} "${isa}")
  target_compile_options(${target} PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=fast)
  # One translation unit parses Eigen once, and lets small functions inline across files.
  set_target_properties(${target} PROPERTIES
      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 POSITION_INDEPENDENT_CODE ON
      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

if(SPARSELSE_PYTHON)
  include(cmake/python.cmake)
else()
  include(cmake/library.cmake)
endif()
