#pragma once

#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "device/launch_record.h"
#include "driver/gpu.h"
#include "registry/context.h"
#include "registry/modules.h"
#include "registry/tally.h"
#include "rewrite/rewrite.h"
#include "rewrite/verdict.h"

namespace elastic::registry {

/// The block that `auto` tries in place of a much smaller or larger one.
inline constexpr std::uint32_t kResizedThreads = 256;

/// The size of a launch.
struct Shape {
  device::Extent grid;
  device::Extent block;
  std::uint32_t dynamic_shared_bytes = 0;

  std::uint32_t threads() const { return static_cast<std::uint32_t>(block.size()); }
};

/// A `__constant__` variable of which a form has its own.
struct ConstantCopy {
  CUdeviceptr original = 0;
  CUdeviceptr copy = 0;
  std::size_t bytes = 0;
};

/// A rewritten form of a kernel, loaded in a module of ours.
struct Form {
  rewrite::Variant variant;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  driver::Footprint footprint;
  std::vector<std::size_t> parameter_offsets;  ///< Of the original's parameters.
  std::size_t parameter_bytes = 0;
  std::vector<ConstantCopy> constants;
};

/// The outcome of preparing a kernel.
struct Forms {
  rewrite::Verdict verdict;
  Reason failure = Reason::none;  ///< Why there is no form.
  std::vector<Form> all;          ///< Within a mode, the likelier to be fast comes first.

  const Form* with_copied_constants() const {
    return !all.empty() && !all.front().constants.empty() ? &all.front() : nullptr;
  }

  /// The form with resized blocks that comes after those without.
  const Form* resized() const {
    const auto found = std::ranges::find_if(all, [this](const Form& form) { return is_extra(form); });
    return found == all.end() ? nullptr : &*found;
  }

  bool is_extra(const Form& form) const { return form.variant.resized_blocks && !all.front().variant.resized_blocks; }

  /// Of the forms that any stream may use: the mode's first, or its second if there is one; null if it has none.
  const Form* find(Mode mode, bool second = false) const {
    const Form* found = nullptr;
    for (const Form& form : all) {
      if (form.variant.mode != mode || !form.constants.empty() || is_extra(form)) continue;
      if (found != nullptr || !second) return &form;
      found = &form;
    }
    return found;
  }
};

/// One of the program's kernels in one context.
class Kernel : public std::enable_shared_from_this<Kernel> {
 public:
  std::shared_ptr<Module> module;  ///< Null if it came by a call that we do not catch.
  std::shared_ptr<Context> context;
  Tally* tally = nullptr;
  CUfunction original = nullptr;
  driver::Footprint footprint;

  std::atomic<bool> profiled{false};            ///< Whether its tally has an occupancy.
  std::atomic<bool> requested{false};           ///< Whether it has gone to the preparer.
  std::atomic<float> nanoseconds_per_block{0};  ///< Of the whole GPU's time; 0 until measured.
  std::atomic<int> mirrored_carveout{-1};
  /// Copied constants serve one stream, whose launches follow one another: the first to ask. Its id plus one.
  std::atomic<std::uint64_t> owner_of_constants{0};

  const std::string& name() const { return tally->name; }
  /// False once the program has unloaded its module.
  bool is_loaded() const { return !module || module->loaded; }

  /// Null until it is prepared; then it never changes.
  const Forms* forms() const { return ready_.load(std::memory_order_acquire) ? &forms_ : nullptr; }

  void publish(Forms forms) {
    forms_ = std::move(forms);
    ready_.store(true, std::memory_order_release);
  }

 private:
  Forms forms_;
  std::atomic<bool> ready_{false};
};

}  // namespace elastic::registry
