#pragma once

#include <cuda.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "device/launch_record.h"
#include "driver/gpu.h"
#include "registry/context.h"
#include "registry/modules.h"
#include "registry/tally.h"
#include "registry/untimed.h"
#include "rewrite/eligibility.h"
#include "rewrite/rewrite.h"

namespace elastic::registry {

/// From this length on, a launch must be able to grow while it runs.
inline constexpr std::chrono::milliseconds kLongLaunch{3};

/// The size of a launch.
struct Shape {
  device::Extent grid;
  device::Extent block;
  std::uint32_t dynamic_shared_bytes = 0;

  bool operator==(const Shape&) const = default;
  std::uint32_t threads() const { return static_cast<std::uint32_t>(block.size()); }
  bool is_wide_for(const driver::Gpu& gpu) const { return gpu.finds_wide(grid.size()); }
};

/// A `__constant__` variable of which a form has its own.
struct ConstantCopy {
  CUdeviceptr original = 0;
  CUdeviceptr copy = 0;
  std::size_t bytes = 0;
};

struct Parameter {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

/// A rewritten form of a kernel, loaded in a module of ours.
struct Form {
  rewrite::Variant variant;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  driver::Footprint footprint;
  std::vector<Parameter> parameters;  ///< The original's.
  std::vector<ConstantCopy> constants;

  std::size_t parameter_bytes() const {
    return parameters.empty() ? 0 : parameters.back().offset + parameters.back().bytes;
  }
};

/// The outcome of preparing a kernel.
struct Forms {
  rewrite::Eligibility eligibility;
  Reason failure = Reason::none;  ///< Why there is no form.
  std::string problem;            ///< What the compiler or the driver said.
  std::vector<Form> all;          ///< Within a mode, the likelier to be fast comes first.
  double intensity = 0;           ///< As in plan::Tenant.

  const Form* with_copied_constants() const {
    return !all.empty() && !all.front().constants.empty() ? &all.front() : nullptr;
  }

  /// The form with resized blocks that comes after those without.
  const Form* resized() const {
    const auto found = std::ranges::find_if(all, [this](const Form& form) { return is_extra(form); });
    return found == all.end() ? nullptr : &*found;
  }

  bool is_extra(const Form& form) const { return form.variant.resized_blocks && !all.front().variant.resized_blocks; }

  /// Of the forms that any stream may use, or else of all: the mode's first, or its second if there is one; null if it
  /// has none.
  const Form* find(Mode mode, bool second = false) const {
    const Form* found = nullptr;
    for (const Form& form : all) {
      if (form.variant.mode != mode || form.constants.empty() == eligibility.needs_copied_constants || is_extra(form))
        continue;
      if (found != nullptr || !second) return &form;
      found = &form;
    }
    return found;
  }
};

/// What is known of a kernel's waits in launches whose grid is not flat, that is, has more than one dimension.
enum class OnOtherGrids : std::uint8_t {
  proved,   ///< As much as on a flat one.
  vouched,  ///< The proof does not hold, but a list or a rule says that it waits for no other launch.
  may_wait,
};

/// One of the program's kernels in one context.
class Kernel : public std::enable_shared_from_this<Kernel> {
 public:
  std::shared_ptr<Module> module;  ///< Null if it came by a call that we do not catch.
  std::shared_ptr<Context> context;
  Tally* tally = nullptr;
  CUfunction original = nullptr;
  driver::Footprint footprint;
  bool is_private = false;  ///< As its module is, so its handle may have come to mean another.
  /// Of a kernel written with elastic/blocks.cuh, which is its own loop form; otherwise 0. The last is the record.
  std::uint32_t own_loops_parameters = 0;

  std::atomic<bool> profiled{false};            ///< Whether its tally has an occupancy.
  std::atomic<bool> requested{false};           ///< Whether it has gone to the preparer.
  std::atomic<float> nanoseconds_per_block{0};  ///< Of the whole GPU's time; 0 until measured.
  std::atomic<std::uint64_t> known_blocks{0};   ///< The planner has been told of grids of up to twice this.
  const std::shared_ptr<Sampling> sampling = std::make_shared<Sampling>();
  std::atomic<OnOtherGrids> on_other_grids{OnOtherGrids::proved};  ///< Set before it is vetted.
  std::atomic<int> mirrored_carveout{-1};
  /// Copied constants serve one stream, whose launches follow one another: the first to ask. Its id plus one.
  std::atomic<std::uint64_t> owner_of_constants{0};
  /// Keys of what the context's leftovers have been told, which spare most launches their lock.
  std::array<std::atomic<std::uint64_t>, 16> crowdings{};
  std::atomic<bool> has_crowded{false};
  std::atomic<std::uint64_t> last_admitted{0};

  const std::string& name() const { return tally->name; }
  /// With the whole GPU; zero until it is measured.
  std::chrono::duration<double, std::nano> time_of(const Shape& shape) const {
    const double per_block = nanoseconds_per_block.load(std::memory_order_relaxed);
    return std::chrono::duration<double, std::nano>(per_block * static_cast<double>(shape.grid.size()));
  }
  /// By the longest of its recent launches that were timed; zero until one was.
  std::chrono::duration<double, std::micro> longest_time_of(const Shape& shape) const {
    const double per_block = sampling->most_microseconds_per_block.load(std::memory_order_relaxed);
    return std::chrono::duration<double, std::micro>(per_block * static_cast<double>(shape.grid.size()));
  }
  std::uint32_t loop_shared_bytes(const Shape& shape) const {
    return own_loops_parameters != 0 ? shape.dynamic_shared_bytes
                                     : device::loop_shared_bytes(shape.dynamic_shared_bytes);
  }
  /// False once the program has unloaded its module.
  bool is_loaded() const { return !module || module->loaded; }

  /// Which launches end on however few SMs; none until it is vetted.
  rewrite::Confinable confinable() const { return confinable_.load(std::memory_order_relaxed); }
  /// Whether the settings let it take that mode.
  bool is_allowed(Mode mode) const { return only_mode_.load(std::memory_order_relaxed).value_or(mode) == mode; }
  bool is_vetted() const { return is_vetted_.load(); }
  /// It is known to wait for no other launch.
  bool is_harmless() const { return is_harmless_.load(std::memory_order_relaxed); }

  /// It is known that it may.
  bool may_wait() const { return may_wait_.load(); }
  /// Only the first call counts.
  void vet(bool may_wait, rewrite::Confinable confinable, std::optional<Mode> only_mode = {}) {
    if (is_vetted_.exchange(true)) return;
    only_mode_ = only_mode;
    confinable_ = confinable;
    if (confinable == rewrite::Confinable::whole_gpu) context->waiting_work->has_whole_gpu_kernel = true;
    is_harmless_ = !may_wait;
    if (may_wait) count_as_waiting();
    withdraw_proof_if_void();
    --context->waiting_work->unvetted_kernels;
  }
  /// Whether what its analysis found holds for this grid. If not, the launch stays native.
  bool is_proved_for(device::Extent grid) const { return is_flat(grid) || on_other_grids == OnOtherGrids::proved; }
  /// Before each launch, whether or not it has been vetted.
  void note_grid(device::Extent grid) {
    if (is_flat(grid) || has_had_other_grid_.load(std::memory_order_relaxed)) return;
    has_had_other_grid_ = true;
    withdraw_proof_if_void();
  }

  /// The same function, for launches that pass it a record. It is apart, because others pass it what they like.
  Kernel& as_own_loop(std::uint32_t parameters);

  /// Null until it is prepared; then it never changes.
  const Forms* forms() const { return ready_.load(std::memory_order_acquire) ? &forms_ : nullptr; }
  bool has_forms() const { return forms() != nullptr && !forms_.all.empty(); }

  void publish(Forms forms) {
    forms_ = std::move(forms);
    ready_.store(true, std::memory_order_release);
  }

 private:
  static bool is_flat(device::Extent grid) { return grid.size() == grid.x; }
  void count_as_waiting() {
    may_wait_ = true;
    ++context->waiting_work->waiting_kernels;
    context->waiting_work->note_submission();
  }
  void withdraw_proof_if_void() {
    if (!has_had_other_grid_ || on_other_grids != OnOtherGrids::may_wait || !is_harmless_.exchange(false)) return;
    confinable_ = rewrite::Confinable::never;
    count_as_waiting();
  }

  std::once_flag own_loop_made_;
  std::shared_ptr<Kernel> own_loop_;
  Forms forms_;
  std::atomic<bool> ready_{false};
  std::atomic<bool> is_vetted_{false};
  std::atomic<bool> has_had_other_grid_{false};  ///< Than a flat one.
  std::atomic<bool> is_harmless_{false};
  std::atomic<bool> may_wait_{false};
  std::atomic<std::optional<Mode>> only_mode_{};
  std::atomic<rewrite::Confinable> confinable_{rewrite::Confinable::never};
};

}  // namespace elastic::registry
