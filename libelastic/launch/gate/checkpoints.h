#pragma once

#include <cuda.h>

#include <algorithm>
#include <array>

#include "driver/api.h"

namespace elastic::launch {

/// The words that batch work waits at until they are clear: its context's, and that of the GPU's processes.
struct Checkpoints {
  std::array<CUdeviceptr, 2> words{};  ///< 0 for none.

  bool operator==(const Checkpoints&) const = default;
  explicit operator bool() const { return *this != Checkpoints{}; }
  bool are_for_processes() const { return words[1] != 0; }

  bool queue_in(CUstream stream) const {
    return std::ranges::all_of(words, [stream](CUdeviceptr word) {
      return word == 0 || driver::api().cuStreamWaitValue32(stream, word, 0, CU_STREAM_WAIT_VALUE_EQ) == CUDA_SUCCESS;
    });
  }
};

}  // namespace elastic::launch
