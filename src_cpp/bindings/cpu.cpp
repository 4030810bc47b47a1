// Tells which builds of the core this processor can run. It is itself built for the oldest.
#include <pybind11/pybind11.h>

PYBIND11_MODULE(_cpu, module) {
  module.def("instruction_sets", [] {
    pybind11::list sets;
#if SPARSELSE_HAS_BASELINE
    sets.append("baseline");
#endif
#if SPARSELSE_HAS_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.append("avx2");
#endif
#if SPARSELSE_HAS_AVX512
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
      sets.append("avx512");
    }
#endif
    return sets;
  });
}
