#include "prepare/rounding.h"

#include <algorithm>

#include "image/cubin.h"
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

Result<std::optional<Rounding>> Rounding::learn(ptx::Module kernel, std::string_view original,
                                                const Assemblers& assemblers) {
  const std::optional<Rounding> unknown;
  Rounding rounding;
  rounding.kernel_ = std::move(kernel);
  const std::vector<ptx::FusibleSum> sums = ptx::find_fusible_sums(rounding.kernel_);
  if (sums.empty()) return std::optional(Rounding());
  Result<std::string> cubin = assemble_by_line(rounding.kernel_, sums, assemblers[0]);
  if (!cubin) return cubin.error();
  if (original.empty()) original = *cubin;
  const auto arithmetic = rounding.arithmetic_in(original);
  if (!arithmetic || !image::ElfFile::read(*cubin)) return unknown;
  rounding.original_ = *arithmetic;

  const auto is_the_original = [&](const Result<std::string>& ours) {
    const auto found = ours ? rounding.arithmetic_in(*ours) : std::nullopt;
    return found && found->is_identical_to(*arithmetic);
  };
  // nvJitLink's whole-program code has the assembler's choices, but not always its order or registers.
  if (!is_the_original(cubin) &&
      !image::is_whole_program_by_assembler_of(*image::ElfFile::read(original), *image::ElfFile::read(*cubin))) {
    Result<std::string> other = assemble_by_line(rounding.kernel_, sums, assemblers[1]);
    if (is_the_original(other)) {
      cubin = std::move(other);
      rounding.assembler_ = 1;
    } else if (std::ranges::any_of(sums, &ptx::FusibleSum::has_two_products)) {
      // Another assembler made the original, and only the counts of instructions can be compared. They are the same
      // whichever of two products is fused.
      return unknown;
    }
  }
  auto pins = find_fusions(rounding.kernel_, sums, *cubin, assemblers.at(rounding.assembler_));
  if (!pins) return unknown;
  rounding.pins_ = *std::move(pins);
  return std::optional(std::move(rounding));
}

bool Rounding::holds_for(std::string_view cubin, Mode mode, const Assemblers& assemblers) {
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
    const Result<std::string> unchanged = assemblers.at(assembler_)(pinned, false);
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
