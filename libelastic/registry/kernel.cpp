#include "registry/kernel.h"

namespace elastic::registry {

Kernel& Kernel::as_own_loop(std::uint32_t parameters) {
  std::call_once(own_loop_made_, [&] {
    auto loop = std::make_shared<Kernel>();
    loop->module = module;
    loop->context = context;
    loop->tally = tally;
    loop->original = original;
    loop->footprint = footprint;
    loop->own_loops_parameters = parameters;
    loop->is_vetted_ = true;
    loop->is_harmless_ = true;
    own_loop_ = std::move(loop);
    // To the analysis, claiming tickets looks like waiting.
    vet(false, rewrite::Confinable::never);
  });
  return *own_loop_;
}

}  // namespace elastic::registry
