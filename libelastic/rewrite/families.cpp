#include "rewrite/families.h"

#include <algorithm>
#include <array>
#include <span>

#include "support/kernel_names.h"
#include "support/user_text.h"

namespace elastic::rewrite {
namespace {

struct Family {
  std::string_view start;
  std::string_view part;
  Confinable confinable;
  Confinable if_seen_to_wait = Confinable::if_listed;  ///< By its PTX.

  bool has(std::string_view kernel) const { return kernel.starts_with(start) && kernel.find(part) != kernel.npos; }
};

using enum Confinable;

// Whoever's code they are.
constexpr auto kForbiddenParts = std::to_array<std::string_view>({"nccl", "nvshmem"});

constexpr auto kPyTorchFiles =
    std::to_array<std::string_view>({"libtorch_cuda", "libtorch_cuda_cu", "libtorch_cuda_cpp", "libtorch_cuda_linalg"});

// In each list, the first row that matches counts.
constexpr auto kPyTorchFamilies = std::to_array<Family>({
    // CUB's own code waits only for blocks that have begun.
    {"_ZN3cub", "", always, always},
    {"_ZN14at_cuda_detail3cub", "", always, always},
    {"_ZN2at", "", always},
    {"_ZN", "softmax_warp_", always},
    {"_ZN", "elementwise_kernel_with_index", always},
    // A sum that is split over blocks is finished by another kernel.
    {"_ZN13pytorch_flash", "flash_fwd", always},
    {"_ZN13pytorch_flash", "", large_grids},
    {"", "fmha_cutlass", large_grids},
});

constexpr auto kNvidiaFiles = std::to_array<std::string_view>(
    {"libcublas", "libcublasLt", "libcudnn", "libcudnn_adv", "libcudnn_adv_infer", "libcudnn_adv_train", "libcudnn_cnn",
     "libcudnn_cnn_infer", "libcudnn_cnn_train", "libcudnn_engines_precompiled", "libcudnn_engines_runtime_compiled",
     "libcudnn_graph", "libcudnn_ops", "libcudnn_ops_infer", "libcudnn_ops_train", "libcufft", "libcurand",
     "libcusparse"});

// These libraries order their launches by streams and events. Blocks that split one sum may wait for each other.
constexpr auto kNvidiaFamilies = std::to_array<Family>({
    {"nvjet_", "splitK", large_grids},
    {"nvjet_", "streamK", large_grids},
    {"nvjet_", "", always},
    {"sm", "segment_k_off", always},
    // What looks like a wait is a queue of tiles.
    {"cudnn_generated_", "flash_fprop", always, always},
    {"", "", large_grids, whole_gpu},
});

// The blocks of its factorisations wait for each other, and most have no PTX to tell which.
constexpr std::string_view kSolverFile = "libcusolver";
constexpr auto kSolverFamilies = std::to_array<Family>({{"", "", whole_gpu, whole_gpu}});

/// "libcublas" of libcublas.so.13, and of libcublas-0a1b2c3d.so.13, as auditwheel renames the copy in a wheel.
std::string_view stem_of(std::string_view file) {
  constexpr std::size_t kDigits = 8;
  const std::size_t ending = file.find(".so");
  if (ending == file.npos) return {};
  std::string_view stem = file.substr(0, ending);
  while (stem.size() > kDigits && stem.find_last_not_of("0123456789abcdef") == stem.size() - kDigits - 1 &&
         stem[stem.size() - kDigits - 1] == '-') {
    stem.remove_suffix(kDigits + 1);
  }
  return stem;
}

std::span<const Family> families_in(std::string_view library) {
  const std::string_view stem = stem_of(library);
  if (std::ranges::count(kPyTorchFiles, stem) != 0) return kPyTorchFamilies;
  if (std::ranges::count(kNvidiaFiles, stem) != 0) return kNvidiaFamilies;
  if (stem == kSolverFile) return kSolverFamilies;
  return {};
}

/// CUB is all headers, so any file may hold its kernels, with the code of that file's author compiled into them. This
/// is one of those that wait for earlier blocks, in the namespace that CUB names after its version, and has no functor,
/// iterator or type from elsewhere.
bool has_only_cubs_code(std::string_view kernel) {
  static constexpr auto kKernels = std::to_array<std::string_view>(
      {"BatchMemcpyKernel", "DeviceRadixSortOnesweepKernel", "DeviceReduceByKeyKernel", "DeviceRleSweepKernel",
       "DeviceScanByKeyKernel", "DeviceScanKernel", "DeviceSelectSweepKernel", "DeviceThreeWayPartitionKernel",
       "DeviceUniqueByKeySweepKernel"});
  static constexpr auto kNamespaces = std::to_array<std::string_view>({"cub::", "cuda::", "std::", "thrust::", "::"});
  static constexpr auto kWords =
      std::to_array<std::string_view>({"bool", "char", "const", "double", "false", "float", "int", "long", "short",
                                       "signed", "true", "unsigned", "void"});
  const auto is_cubs = [](std::string_view word) {
    return (word.front() >= '0' && word.front() <= '9') || std::ranges::count(kWords, word) != 0 ||
           std::ranges::any_of(kNamespaces, [word](std::string_view start) { return word.starts_with(start); });
  };
  const KernelNames names = names_of(std::string(kernel));
  const bool has_function_pointer = names.signature.find("(*") != std::string::npos;
  const auto is_named = [&](std::string_view name) { return names.bare.ends_with(name); };
  return names.full.starts_with("cub::CUB_") && std::ranges::any_of(kKernels, is_named) && !has_function_pointer &&
         std::ranges::all_of(split(names.signature, " ,<>()[]*&-"), is_cubs);
}

}  // namespace

Eligibility with_listing(Eligibility eligibility, std::string_view kernel, std::string_view library) {
  if (eligibility.confinable != if_listed) return eligibility;
  const std::span<const Family> families = families_in(library);
  const auto family = std::ranges::find_if(families, [kernel](const Family& each) { return each.has(kernel); });
  // The rows give the reasons for what looks like a wait in these libraries' machine code.
  const bool has_unexplained_wait = eligibility.is_seen_to_wait && eligibility.route != Route::machine_code;
  if (family != families.end())
    eligibility.confinable = has_unexplained_wait ? family->if_seen_to_wait : family->confinable;
  const bool is_read = eligibility.against_slice != Reason::no_ptx &&
                       eligibility.against_slice != Reason::unreadable_ptx &&
                       eligibility.against_slice != Reason::unreadable_code;
  if (is_read && has_only_cubs_code(kernel)) eligibility.confinable = always;
  if (std::ranges::any_of(kForbiddenParts,
                          [kernel](std::string_view part) { return kernel.find(part) != kernel.npos; }))
    eligibility.confinable = never;
  return eligibility;
}

bool is_listed(std::string_view library) { return !families_in(library).empty(); }

bool loads_privately(std::string_view library) { return stem_of(library) == "libcufft"; }

}  // namespace elastic::rewrite
