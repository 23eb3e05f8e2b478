#pragma once

#include "family.h"

namespace dataset {

template <class F>
BOTH void run_on_gpu(const typename F::Arguments& arguments) {
  if constexpr (Cooperative<F>) {
    __shared__ typename F::Shared shared;
    F::block(arguments, {blockIdx.x}, shared);
  } else if (const Word index = blockIdx.x * blockDim.x + threadIdx.x; index < arguments.threads) {
    F::thread(arguments, index);
  }
}

}  // namespace dataset
