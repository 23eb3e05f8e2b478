#include <algorithm>
#include <utility>

#include "image/assembler_options.h"
#include "image/bytes.h"
#include "image/decompress.h"
#include "image/image.h"
#include "image/ptx_text.h"
#include "support/user_text.h"

namespace elastic::image {
namespace {

bool runs_on(const Entry& entry, std::uint32_t architecture) {
  if (entry.suffix == 'a') return entry.architecture == architecture;
  if (entry.architecture > architecture) return false;
  // Only plain PTX carries over to a later generation.
  return entry.architecture / 10 == architecture / 10 || (entry.is_ptx && entry.suffix == 0);
}

/// Later architectures win, and then the more specific: sm_100a, sm_100f, sm_100.
std::pair<std::uint32_t, int> rank_of(const Entry& entry) {
  return {entry.architecture, entry.suffix == 'a' ? 2 : static_cast<int>(entry.suffix == 'f')};
}

enum class Form : std::uint8_t { machine_code, ptx };

const Entry* best_entry(const Unit& unit, Form form, std::uint32_t architecture) {
  const Entry* best = nullptr;
  for (const Entry& entry : unit.entries) {
    if (entry.is_ptx != (form == Form::ptx) || !runs_on(entry, architecture)) continue;
    if (best == nullptr || rank_of(entry) > rank_of(*best)) best = &entry;
  }
  return best;
}

bool driver_ignores_machine_code() {
  return environment("CUDA_FORCE_PTX_JIT") == "1" || environment("CUDA_FORCE_JIT") == "1";
}

struct Choice {
  const Entry* ptx = nullptr;
  const Entry* code = nullptr;  ///< What was assembled from it, if the driver does not do that.
};

/// PTX of any other target than the machine code's took other `__CUDA_ARCH__` branches.
Choice choose_from(const Unit& unit, std::uint32_t architecture) {
  const Entry* code = machine_code_for(unit, architecture);
  if (code == nullptr) return {best_entry(unit, Form::ptx, architecture)};
  if (code->source_architecture != 0 && code->source_architecture != code->architecture) return {};
  for (const Entry& entry : unit.entries) {
    if (entry.is_ptx && rank_of(entry) == rank_of(*code)) return {&entry, code};
  }
  return {};
}

/// Units without PTX are left out. Their kernels are closed, and so are those that call into them.
std::vector<Choice> choose_from(const Image& image, std::uint32_t architecture) {
  if (const Choice choice = choose_from(image.loaded, architecture); choice.ptx != nullptr) return {choice};
  if (std::ranges::any_of(image.linked, &Unit::has_lto)) return {};
  // The linker chose from each unit for its own target, which may be earlier than this GPU.
  if (const Entry* linked = machine_code_for(image.loaded, architecture)) architecture = linked->architecture;
  std::vector<Choice> choices;
  for (const Unit& unit : image.linked) {
    if (const Choice choice = choose_from(unit, architecture); choice.ptx != nullptr) choices.push_back(choice);
  }
  return choices;
}

Result<PtxSource> source_of(const Choice& choice) {
  const Entry& entry = *choice.ptx;
  auto text = decompress(entry.payload, entry.compression, entry.full_size);
  if (!text) return text.error();
  text->resize(up_to_nul(*text).size());
  if (!target_of(*text)) return Error{"damaged fat binary: its PTX does not start with .version and .target"};
  const std::string recorded = choice.code != nullptr ? entry.options + ' ' + choice.code->options : entry.options;
  return PtxSource{std::move(*text), options_that_matter(recorded)};
}

/// Linked sources are assembled as one. A register limit that only some of them had would bind kernels that had none.
void drop_uneven_register_limits(std::vector<PtxSource>& sources) {
  if (std::ranges::all_of(sources, [&](const PtxSource& source) { return source.options == sources[0].options; }))
    return;
  for (PtxSource& source : sources) {
    std::erase_if(source.options, [](const std::string& option) { return option.starts_with("--maxrregcount"); });
  }
}

}  // namespace

const Entry* machine_code_for(const Unit& unit, std::uint32_t architecture) {
  return driver_ignores_machine_code() ? nullptr : best_entry(unit, Form::machine_code, architecture);
}

Result<std::string> cubin_for(const Image& image, std::uint32_t architecture) {
  const Entry* code = machine_code_for(image.loaded, architecture);
  if (code == nullptr || code->payload.empty()) return std::string();
  return decompress(code->payload, code->compression, code->full_size);
}

Result<std::vector<PtxSource>> ptx_for(const Image& image, std::uint32_t architecture) {
  std::vector<PtxSource> sources;
  for (const Choice& choice : choose_from(image, architecture)) {
    auto source = source_of(choice);
    if (!source) return source.error();
    sources.push_back(std::move(*source));
  }
  drop_uneven_register_limits(sources);
  return sources;
}

}  // namespace elastic::image
