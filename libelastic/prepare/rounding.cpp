#include "prepare/rounding.h"

#include <algorithm>

#include "rewrite/passes.h"
#include "rewrite/walk.h"

namespace elastic::prepare {
namespace {

/// A slice reads its cluster's place, which the assembler finds by one product for each dimension. A wrong pin also
/// shows as one more product.
bool adds_only_cluster_products(image::Arithmetic original, const std::optional<image::Arithmetic>& slice) {
  for (int dimension = 0; dimension < 3; ++dimension) {
    original.add(image::Precision::single, image::Operation::multiply);
    if (slice == original) return true;
  }
  return false;
}

}  // namespace

Result<Rounding> Rounding::learn(ptx::Module kernel, std::string_view original, const Assemble& assemble) {
  Rounding rounding;
  const std::vector<ptx::FusibleSum> sums = ptx::find_fusible_sums(kernel);
  if (sums.empty()) return rounding;
  Result<Fusions> fusions = find_fusions(kernel, sums, assemble);
  if (!fusions) return fusions.error();
  rounding.kernel_ = std::move(kernel);
  rounding.pins_ = std::move(fusions->pins);
  const auto arithmetic = rounding.arithmetic_in(original.empty() ? fusions->cubin : original);
  if (!arithmetic) return unknown_rounding();
  rounding.original_ = *arithmetic;
  return rounding;
}

bool Rounding::holds_for(std::string_view cubin, Mode mode, const Assemble& assemble) {
  if (pins_.empty()) return true;
  const std::optional<image::Arithmetic> found = arithmetic_in(cubin);
  if (found == original_) return true;
  // A form may unroll its loops otherwise. That changes no bit if every sum is pinned, and the pins are right.
  const bool may_be_alike = std::ranges::count(pins_, rewrite::Pin::none) == 0 ||
                            (mode == Mode::slice && adds_only_cluster_products(original_, found));
  if (!may_be_alike) return false;
  if (!are_pins_right_) {
    ptx::Module pinned = kernel_;
    rewrite::pin_rounding(pinned, pins_);
    const Result<std::string> unchanged = assemble(pinned, false);
    are_pins_right_ = unchanged && arithmetic_in(*unchanged) == original_;
  }
  return *are_pins_right_;
}

std::optional<image::Arithmetic> Rounding::arithmetic_in(std::string_view cubin) const {
  const auto file = image::ElfFile::read(cubin);
  if (!file) return std::nullopt;
  std::vector<std::string_view> functions;
  rewrite::for_each_function(kernel_, [&](const ptx::Function& function) { functions.push_back(function.name); });
  return image::arithmetic_in(*file, functions);
}

}  // namespace elastic::prepare
