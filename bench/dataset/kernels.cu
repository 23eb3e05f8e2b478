// A kernel for each family, under the family's name.

#include "family_list.h"
#include "run_on_gpu.cuh"

#define DEFINE_KERNEL(F)                                                                                  \
  extern "C" __global__ void F(const dataset::F::A* __restrict__ a, const dataset::F::B* __restrict__ b,  \
                               dataset::F::Out* __restrict__ out, unsigned n, unsigned k, unsigned width, \
                               unsigned threads) {                                                        \
    dataset::run_on_gpu<dataset::F>({a, b, out, n, k, width, threads});                                   \
  }

DATASET_FAMILIES(DEFINE_KERNEL)
DATASET_CALIBRATIONS(DEFINE_KERNEL)
