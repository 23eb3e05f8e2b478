#include "commands/input/gpu_models.h"

#include <algorithm>
#include <array>

#include "support/user_text.h"

namespace elastic::cli {
namespace {

struct Model {
  std::uint32_t architecture;
  std::uint32_t threads_per_sm;
  std::uint32_t shared_kib_per_sm;
  std::string_view products;
};

constexpr auto kModels = std::to_array<Model>({
    {75, 1024, 64, "t4"},
    {80, 2048, 164, "a100 a30"},
    {86, 1536, 100, "a10 a40 rtx3090"},
    {87, 1536, 164, ""},
    {89, 1536, 100, "l4 l40 l40s rtx4090"},
    {90, 2048, 228, "h100 h200 gh200"},
    {100, 2048, 228, "b200 gb200"},
    {103, 2048, 228, "b300 gb300"},
    {110, 1536, 228, ""},
    {120, 1536, 100, "rtx5090"},
    {121, 1536, 100, "gb10"},
});

}  // namespace

std::optional<driver::Gpu> gpu_of(std::uint32_t architecture) {
  const auto* model = std::ranges::find(kModels, architecture, &Model::architecture);
  if (model == kModels.end()) return std::nullopt;
  const std::uint32_t shared = model->shared_kib_per_sm << 10;
  const std::uint32_t reserved = architecture >= 80 ? 1024 : 0;
  return driver::Gpu{.architecture = architecture,
                     .sms = 1,
                     .threads_per_sm = model->threads_per_sm,
                     .registers_per_sm = 65536,
                     .shared_bytes_per_sm = shared,
                     .shared_bytes_per_block = shared - reserved,
                     .reserved_shared_bytes = reserved};
}

std::optional<std::uint32_t> architecture_named(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const Model& model : kModels) {
    if (std::ranges::count(split(model.products, " "), lower) != 0) return model.architecture;
  }
  std::string_view text = lower;
  if (text.starts_with("sm_")) text.remove_prefix(3);
  // A suffix, as in sm_90a, names the same GPU.
  if (text.ends_with('a') || text.ends_with('f')) text.remove_suffix(1);
  const auto number = whole_number(text);
  if (!number || *number < 10 || *number > 9999) return std::nullopt;
  return static_cast<std::uint32_t>(*number);
}

}  // namespace elastic::cli
