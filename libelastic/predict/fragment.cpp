#include "predict/fragment.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "predict/sample.h"

namespace elastic::predict {
namespace {

/// A is m by k, B is k by n, and their product m by n.
struct Shape {
  std::string_view name;
  std::uint32_t m, n, k;
};

constexpr auto kShapes = std::to_array<Shape>({{".m16n16k16", 16, 16, 16},
                                               {".m8n32k16", 8, 32, 16},
                                               {".m32n8k16", 32, 8, 16},
                                               {".m16n16k8", 16, 16, 8},
                                               {".m8n8k4", 8, 8, 4},
                                               {".m8n8k32", 8, 8, 32},
                                               {".m8n8k128", 8, 8, 128}});

struct Element {
  std::string_view name;
  std::uint32_t bits;
};

constexpr auto kElements = std::to_array<Element>({{".b1", 1},
                                                   {".s4", 4},
                                                   {".u4", 4},
                                                   {".s8", 8},
                                                   {".u8", 8},
                                                   {".f16", 16},
                                                   {".bf16", 16},
                                                   {".tf32", 32},
                                                   {".f32", 32},
                                                   {".s32", 32},
                                                   {".f64", 64}});

}  // namespace

std::uint32_t Fragment::bytes_per_lane() const { return lines * line_elements * element_bits / (8 * kLanes); }

std::uint64_t Fragment::offset_of(std::size_t lane, std::uint64_t stride) const {
  const std::uint64_t first = lane * lines * line_elements / kLanes;
  return (first / line_elements * stride + first % line_elements) * element_bits / 8;
}

std::optional<Fragment> fragment_of(const ptx::Instruction& instruction) {
  const auto is_named = [&](const auto& row) { return instruction.has(row.name); };
  const auto* shape = std::ranges::find_if(kShapes, is_named);
  const auto* element = std::ranges::find_if(kElements, is_named);
  if (shape == kShapes.end() || element == kElements.end()) return std::nullopt;
  const std::uint32_t rows = instruction.has(".b") ? shape->k : shape->m;
  const std::uint32_t columns = instruction.has(".a") ? shape->k : shape->n;
  return instruction.has(".col") ? Fragment{columns, rows, element->bits} : Fragment{rows, columns, element->bits};
}

}  // namespace elastic::predict
