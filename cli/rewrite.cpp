#include "commands.h"
#include "kernels.h"
#include "support/text.h"

namespace elastic::cli {

Result<std::string> run_rewrite(const RewriteRequest& request) {
  Result<std::string> outcome = Error{concat(request.input.path, " has no kernel named ", request.kernel)};
  // If one image's copy of the kernel is refused, another's may still do.
  const Result<> read = for_each_kernel(request.input, [&](const Kernel& kernel) {
    if (kernel.name != request.kernel) return Next::go_on;
    auto text = kernel.source.rewrite(kernel.name, request.variant);
    if (!text) {
      outcome = Error{concat(kernel.name, ": ", text.error().message)};
      return Next::go_on;
    }
    outcome = std::move(text->ptx);
    return Next::stop;
  });
  if (!read) return read.error();
  return outcome;
}

}  // namespace elastic::cli
