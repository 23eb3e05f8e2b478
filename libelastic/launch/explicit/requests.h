#pragma once

#include <cuda.h>

#include "launch/dispatch/dispatcher.h"
#include "launch/explicit/resizable.h"

namespace elastic::launch {

inline constexpr std::uint32_t kMostOwnLoopParameters = 256;

/// A launch that the program makes through the API.
struct Wanted {
  Call call;
  registry::Kernel& kernel;
  Size size;
};

/// Carries out explicit launches. Where the dispatcher would run a launch native, this says why and queues nothing.
class Requests {
 public:
  Requests(registry::Registry& registry, Gate& gate, Preparer& preparer, Dispatcher& dispatcher)
      : registry_(registry), gate_(gate), preparer_(preparer), dispatcher_(dispatcher) {}

  /// Waits until the kernel has its forms, or is known to have none. Reason::not_ready if the GPU never came to rest.
  Reason prepare(const Wanted& wanted);

  /// Any reason means that nothing was queued. `resizable` may be null.
  Outcome launch(const Wanted& wanted, Resizable* resizable);

 private:
  Outcome attempt(const Wanted& wanted, Resizable* resizable);
  Outcome launch_sized(const Wanted& wanted, Size size, registry::Stream& stream, StreamLocks::Hold& hold,
                       Resizable* resizable);

  registry::Registry& registry_;
  Gate& gate_;
  Preparer& preparer_;
  Dispatcher& dispatcher_;
};

}  // namespace elastic::launch
