// Afterwards the kernel's directives hold for its physical blocks, and nothing overrides the variant's register limit.

#include <algorithm>
#include <initializer_list>

#include "rewrite/passes.h"
#include "support/text.h"

namespace elastic::rewrite {
namespace {

void drop(ptx::Function& kernel, std::initializer_list<std::string_view> names) {
  std::erase_if(kernel.directives,
                [&](const ptx::Directive& directive) { return std::ranges::count(names, directive.name) != 0; });
}

}  // namespace

void set_launch_bounds(ptx::Module& module, const Variant& variant) {
  ptx::Function& kernel = kernel_of(module);
  if (variant.resized_blocks) drop(kernel, {".reqntid", ".maxntid", ".minnctapersm", ".maxnctapersm"});
  if (variant.register_limit != 0) {
    drop(kernel, {".maxnreg", ".maxntid", ".minnctapersm", ".maxnctapersm"});
    kernel.directives.push_back({".maxnreg", concat(variant.register_limit)});
  }
}

}  // namespace elastic::rewrite
