#include "commands/input/kernels.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "commands/input/gpu_models.h"
#include "image/image.h"
#include "rewrite/families.h"
#include "support/files.h"
#include "support/text.h"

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
    names = prepare::Source(image, {highest}).kernels();
  }
  return names;
}

using Usages = std::unordered_map<std::string, image::Usage>;

Usages usages_in(const image::Entry& code) {
  Usages usages;
  for (std::size_t index = 0; index < code.usages.size(); ++index) {
    if (code.usages[index].registers != 0) usages.emplace(code.kernels[index], code.usages[index]);
  }
  return usages;
}

// Without machine code the driver would assemble the PTX, and nvJitLink makes much the same of it.
Usages usages_in(const image::Image& image, std::uint32_t architecture, prepare::Compiler* assembler) {
  if (const image::Entry* code = image::machine_code_for(image.loaded, architecture)) return usages_in(*code);
  if (assembler == nullptr) return {};
  const auto sources = image::ptx_for(image, architecture);
  if (!sources || sources->size() != 1) return {};
  const auto cubin = assembler->compile(sources->front().text, sources->front().options, architecture);
  if (!cubin) return {};
  const auto assembled = image::read_file_contents(cubin->bytes);
  return assembled ? usages_in(assembled->front().loaded.entries.front()) : Usages();
}

}  // namespace

Option file_argument(Input& input) {
  return required(
      text_option("FILE", "FILE", "An executable, shared library, fat binary, cubin or PTX file", input.path));
}

Option architecture_option(Input& input, std::string_view by_default) {
  return {"--arch", "ARCH", concat("The GPU, such as sm_90 or H100; by default ", by_default),
          [&input](const std::string& name) -> Result<> {
            input.architecture = architecture_named(name);
            if (!input.architecture)
              return Error{concat(name, " is not an architecture such as sm_90, or a GPU such as H100")};
            return {};
          }};
}

Option shared_option(unsigned& bytes) {
  constexpr unsigned kMostBytes = 1U << 20;
  return number_option("--shared", "Bytes of dynamic shared memory in a block; 0 by default", bytes, 0, kMostBytes);
}

Result<> for_each_kernel(const Input& input, const std::function<Next(const Kernel&)>& visit,
                         prepare::Compiler* assembler) {
  const auto images = image::read_file(input.path);
  return images ? for_each_kernel(input, *images, visit, assembler) : images.error();
}

Result<> for_each_kernel(const Input& input, std::span<const image::Image> images,
                         const std::function<Next(const Kernel&)>& visit, prepare::Compiler* assembler) {
  const bool is_listed = rewrite::is_listed(file_name_of(real_path(input.path)));
  for (const image::Image& image : images) {
    const std::uint32_t architecture = input.architecture.value_or(highest_architecture(image));
    prepare::Source source(image, {architecture, is_listed, input.route});
    const std::vector<std::string> names = kernels_of(image, architecture, source);
    if (names.empty()) {
      const rewrite::Eligibility eligibility = source.analyse("");
      if (eligibility.against_slice == Reason::unreadable_ptx)
        return Error{concat(input.path, ": ", eligibility.detail)};
    }
    const Usages usages = usages_in(image, architecture, names.empty() ? nullptr : assembler);
    for (const std::string& name : names) {
      const auto usage = usages.find(name);
      if (visit({name, architecture, image, source,
                 usage == usages.end() ? std::nullopt : std::optional(usage->second)}) == Next::stop)
        return {};
    }
  }
  return {};
}

}  // namespace elastic::cli
