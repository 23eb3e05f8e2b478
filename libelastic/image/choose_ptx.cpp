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

const Entry* machine_code_for(const Unit& unit, std::uint32_t architecture) {
  return driver_ignores_machine_code() ? nullptr : best_entry(unit, Form::machine_code, architecture);
}

/// PTX of any other target than the machine code's took other `__CUDA_ARCH__` branches.
const Entry* ptx_behind(const Unit& unit, std::uint32_t architecture) {
  const Entry* code = machine_code_for(unit, architecture);
  if (code == nullptr) return best_entry(unit, Form::ptx, architecture);
  if (code->source_architecture != 0 && code->source_architecture != code->architecture) return nullptr;
  for (const Entry& entry : unit.entries) {
    if (entry.is_ptx && rank_of(entry) == rank_of(*code)) return &entry;
  }
  return nullptr;
}

/// Units without PTX are left out. Their kernels are closed, and so are those that call into them.
std::vector<const Entry*> chosen_entries(const Image& image, std::uint32_t architecture) {
  if (const Entry* ptx = ptx_behind(image.loaded, architecture)) return {ptx};
  if (std::ranges::any_of(image.linked, &Unit::has_lto)) return {};
  // The linker chose from each unit for its own target, which may be earlier than this GPU.
  if (const Entry* linked = machine_code_for(image.loaded, architecture)) architecture = linked->architecture;
  std::vector<const Entry*> chosen;
  for (const Unit& unit : image.linked) {
    if (const Entry* ptx = ptx_behind(unit, architecture)) chosen.push_back(ptx);
  }
  return chosen;
}

Result<PtxSource> source_of(const Entry& entry) {
  auto text = decompress(entry.payload, entry.compression, entry.full_size);
  if (!text) return text.error();
  text->resize(up_to_nul(*text).size());
  if (text->find('\r') != std::string::npos) *text = decode_text(*text);
  if (!target_of(*text)) return Error{"damaged fat binary: its PTX does not start with .version and .target"};
  return PtxSource{std::move(*text), options_that_matter(entry.options)};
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

Result<std::vector<PtxSource>> ptx_for(const Image& image, std::uint32_t architecture) {
  std::vector<PtxSource> sources;
  for (const Entry* entry : chosen_entries(image, architecture)) {
    auto source = source_of(*entry);
    if (!source) return source.error();
    sources.push_back(std::move(*source));
  }
  drop_uneven_register_limits(sources);
  return sources;
}

}  // namespace elastic::image
