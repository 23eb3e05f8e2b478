#include "image/jit.h"

#include <algorithm>
#include <initializer_list>

#include "image/assembler_options.h"
#include "image/bytes.h"
#include "image/cubin.h"
#include "support/text.h"

namespace elastic::image {
namespace {

/// Whether the option has one of these names, after any dashes and before any value.
bool is_named(std::string_view option, std::initializer_list<std::string_view> names) {
  if (!option.starts_with('-')) return false;
  option.remove_prefix(option.starts_with("--") ? 2 : 1);
  return std::ranges::count(names, option.substr(0, option.find_first_of("= "))) != 0;
}

void append_option(std::string& line, std::string option) {
  std::ranges::replace(option, ',', ' ');
  line += concat(option, ' ');
}

}  // namespace

JitOptions options_of_nvjitlink(std::span<const char* const> options) {
  std::string line;
  for (const char* option : options) {
    if (option == nullptr || is_named(option, {"lto", "dlto", "ptx", "device-stack-protector"})) return std::nullopt;
    append_option(line, option);
  }
  return line;
}

Image assembled_with(Image image, const JitOptions& options) {
  if (!options) return {};
  if (options_that_matter(*options).empty()) return image;
  // The options do not reach machine code, and which of the two forms the JIT took is not known here.
  if (!image.linked.empty() || !std::ranges::all_of(image.loaded.entries, &Entry::is_ptx)) return {};
  for (Entry& entry : image.loaded.entries) entry.options += concat(' ', *options);
  return image;
}

PtxSource source_of_nvrtc(std::string_view ptx, std::span<const char* const> options, std::string_view cubin) {
  // -G needs no word here: unless --dopt undoes it, it leaves its mark in the PTX's target.
  std::string line;
  bool is_value = false;
  for (const char* given : options) {
    const std::string_view option = given == nullptr ? "" : given;
    const bool is_passed_on =
        !is_value && is_named(option, {"fmad", "Ofc", "Ofast-compile", "maxrregcount", "Xptxas", "ptxas-options"});
    if (is_passed_on || is_value) append_option(line, std::string(option));
    is_value = is_passed_on && option.find_first_of("= ") == std::string_view::npos;
  }
  // From CUDA 13 on, the cubin has the last word.
  if (const auto file = ElfFile::read(cubin)) line += assembler_options_of(*file);
  return {std::string(up_to_nul(ptx)), options_that_matter(line)};
}

std::vector<PtxSource> sources_of_link(const std::vector<Image>& inputs, std::string_view cubin) {
  const auto linked = read_bytes(cubin);
  if (!linked || linked->loaded.entries.empty()) return {};
  std::vector<PtxSource> sources;
  bool has_closed_input = false;
  for (const Image& input : inputs) {
    auto found = ptx_for(input, linked->loaded.entries.front().architecture);
    if (!found) return {};
    has_closed_input = has_closed_input || found->empty();
    std::ranges::move(*found, std::back_inserter(sources));
  }
  // A closed input may have overridden a weak definition.
  const auto has_weak = [](const PtxSource& source) { return source.text.find(".weak") != std::string::npos; };
  if (has_closed_input && std::ranges::any_of(sources, has_weak)) return {};
  return sources;
}

}  // namespace elastic::image
