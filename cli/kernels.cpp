#include "kernels.h"

#include <algorithm>
#include <unordered_set>
#include <vector>

#include "image/image.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

std::uint32_t highest_architecture(const image::Unit& unit) {
  const auto best = std::ranges::max_element(
      unit.entries, {}, [](const image::Entry& entry) { return std::pair(!entry.is_ptx, entry.architecture); });
  return best == unit.entries.end() ? 0 : best->architecture;
}

std::uint32_t highest_architecture(const image::Image& image) {
  if (!image.loaded.entries.empty()) return highest_architecture(image.loaded);
  // The driver will link the units. The program's own set the target: the device runtime's covers every GPU.
  std::uint32_t common = 0;
  for (const image::Unit& unit : image.linked) {
    const std::uint32_t highest = highest_architecture(unit);
    if (highest != 0 && (common == 0 || highest < common)) common = highest;
  }
  return common;
}

// Those of the machine code that is nearest to the architecture: the highest not above it, or else the lowest.
std::vector<std::string> kernels_of_machine_code(const image::Image& image, std::uint32_t architecture) {
  const auto distance = [&](const image::Entry& entry) {
    const bool is_above = entry.architecture > architecture;
    return std::pair(is_above, is_above ? entry.architecture - architecture : architecture - entry.architecture);
  };
  const image::Entry* nearest = nullptr;
  for (const image::Entry& entry : image.loaded.entries) {
    if (!entry.is_ptx && (nearest == nullptr || distance(entry) < distance(*nearest))) nearest = &entry;
  }
  return nearest == nullptr ? std::vector<std::string>{} : nearest->kernels;
}

std::vector<std::string> kernels_of(const image::Image& image, std::uint32_t architecture,
                                    const prepare::Source& source) {
  std::vector<std::string> names = source.kernels();
  std::unordered_set<std::string> known(names.begin(), names.end());
  for (const std::string& name : kernels_of_machine_code(image, architecture)) {
    if (known.insert(name).second) names.push_back(name);
  }
  // PTX for a later GPU than the one asked about still names its kernels.
  if (const std::uint32_t highest = highest_architecture(image); names.empty() && highest > architecture) {
    names = prepare::Source(image, highest).kernels();
  }
  return names;
}

}  // namespace

Option file_argument(Input& input) {
  return required(
      text_option("FILE", "FILE", "An executable, shared library, fat binary, cubin or PTX file", input.path));
}

Option architecture_option(Input& input, std::string help) {
  return {"--arch", "ARCH", std::move(help), [&input](const std::string& given) -> Result<> {
            std::string_view text = given;
            if (text.starts_with("sm_")) text.remove_prefix(3);
            // A suffix, as in sm_90a, names the same GPU.
            if (text.ends_with('a') || text.ends_with('f')) text.remove_suffix(1);
            const auto number = whole_number(text);
            if (!number || *number < 10 || *number > 9999)
              return Error{concat(given, " is not an architecture such as sm_90")};
            input.architecture = static_cast<std::uint32_t>(*number);
            return {};
          }};
}

Result<> for_each_kernel(const Input& input, const std::function<Next(const Kernel&)>& visit) {
  const auto images = image::read_file(input.path);
  if (!images) return images.error();
  for (const image::Image& image : *images) {
    const std::uint32_t architecture = input.architecture.value_or(highest_architecture(image));
    prepare::Source source(image, architecture);
    const std::vector<std::string> names = kernels_of(image, architecture, source);
    if (names.empty()) {
      const rewrite::Verdict verdict = source.judge("");
      if (verdict.against_slice == Reason::unreadable_ptx) return Error{concat(input.path, ": ", verdict.detail)};
    }
    for (const std::string& name : names) {
      if (visit({name, architecture, source}) == Next::stop) return {};
    }
  }
  return {};
}

}  // namespace elastic::cli
