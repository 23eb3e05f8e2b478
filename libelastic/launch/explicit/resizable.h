#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>

#include "launch/dispatch/size.h"
#include "launch/gate/gate.h"
#include "launch/gate/submission.h"

namespace elastic::launch {

/// One loop launch with a share table of its own. It starts with a worker for every seat of the GPU, of which the
/// surplus retire, so the table decides until it has begun. After that it grows by helpers.
class Resizable {
 public:
  /// Needs the stream's order held, and the kernel's forms.
  Outcome launch(Order order, registry::Stream& stream);

  /// These are for a launch that was queued, in a context that is alive.
  Outcome resize(Size size, Gate& gate);
  /// CUDA_ERROR_NOT_READY while it is queued or running.
  CUresult query() const;

  const registry::Kernel& kernel() const { return *kernel_; }

 private:
  registry::Context& context() const { return *kernel_->context; }
  CUresult write_table(const Order& order);
  Outcome send_helpers();
  std::uint32_t seats_of(const Order& order) const;

  std::shared_ptr<registry::Kernel> kernel_;
  CUfunction function_ = nullptr;
  registry::Shape physical_;
  device::LaunchRecord record_{};
  SavedArguments arguments_;
  OwnTables::Table* table_ = nullptr;
  Attributes attributes_;
  std::uint32_t seats_ = 0;
  std::uint32_t seated_ = 0;  ///< Workers that are known to be where the table wants them.
  bool has_helpers_ = false;
  bool has_range_ = false;  ///< Of SMs.
};

}  // namespace elastic::launch
