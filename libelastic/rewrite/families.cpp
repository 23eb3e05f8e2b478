#include "rewrite/families.h"

#include <algorithm>
#include <array>

namespace elastic::rewrite {
namespace {

struct Family {
  std::string_view start;
  std::string_view part;
  Confinable confinable;
  bool with_ptx = false;  ///< It also holds for a kernel whose PTX shows that it may wait.

  bool has(std::string_view kernel) const { return kernel.starts_with(start) && kernel.find(part) != kernel.npos; }
};

using enum Confinable;

// The first row that matches counts.
constexpr auto kFamilies = std::to_array<Family>({
    {"", "nccl", never, true},
    {"", "nvshmem", never, true},

    // These run any code of the user's. CUB's other kernels wait only for blocks that have begun.
    {"_ZN3cub", "for_each", if_listed, true},
    {"_ZN3cub", "transform_kernel", if_listed, true},
    {"_ZN3cub", "", always, true},
    {"_ZN14at_cuda_detail3cub", "", always, true},

    // PyTorch
    {"_ZN2at", "", always},
    {"_ZN", "softmax_warp_", always},
    {"_ZN", "elementwise_kernel_with_index", always},
    {"_ZN13pytorch_flash", "", large_grids},
    {"", "fmha_cutlass", large_grids},

    // cuBLAS and cuDNN. Blocks that split one sum may wait for each other.
    {"nvjet_", "splitK", large_grids},
    {"nvjet_", "streamK", large_grids},
    {"nvjet_", "", always},
    {"sm", "segment_k_off", always},
    {"sm", "_xmma_", large_grids},
    {"cudnn_generated_", "flash_fprop", always},
    {"cudnn_generated_", "", large_grids},
    {"_ZN5cudnn", "", large_grids},
    {"_ZN", "__5x_cudnn", large_grids},
    {"_ZN8cublasLt", "", large_grids},
    {"_Z", "cublasGemv", large_grids},
    {"_ZN7cutlass", "cutlass_7", large_grids},
    {"_ZN7cutlass", "cutlass_8", large_grids},
    {"cutlass3x_", "", large_grids},
    {"volta_", "gemm", large_grids},
    {"turing_", "gemm", large_grids},
    {"ampere_", "gemm", large_grids},
});

constexpr auto kLibraries = std::to_array<std::string_view>({"libcublas.so", "libcublasLt.so", "libcudnn"});

}  // namespace

Verdict with_listing(Verdict verdict, std::string_view kernel, std::string_view library) {
  if (verdict.confinable != if_listed) return verdict;
  const auto* family = std::ranges::find_if(kFamilies, [kernel](const Family& each) { return each.has(kernel); });
  if (family != kFamilies.end()) {
    if (family->with_ptx || !verdict.is_seen_to_wait) verdict.confinable = family->confinable;
  } else if (!verdict.is_seen_to_wait && std::ranges::any_of(kLibraries, [library](std::string_view start) {
               return library.starts_with(start);
             })) {
    verdict.confinable = large_grids;
  }
  return verdict;
}

}  // namespace elastic::rewrite
