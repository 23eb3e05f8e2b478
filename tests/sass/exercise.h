#pragma once

#include <string_view>

#include "image/image.h"
#include "prepare/source.h"

namespace elastic::sass {

/// Builds every form that the machine code's analysis allows, for bytes of any kind. Returns how many.
inline int patch_all_in(std::string_view bytes) {
  const auto images = image::read_file_contents(bytes);
  const image::Entry* code = images ? image::machine_code_for(images->front().loaded, 90) : nullptr;
  if (code == nullptr) return 0;
  prepare::Source source(images->front(), {90, true, Route::machine_code});
  prepare::Compiler compiler({});
  int patches = 0;
  for (const std::string& kernel : code->kernels) {
    const bool copies = source.analyse(kernel).needs_copied_constants;
    for (const Mode mode : {Mode::loop, Mode::slice}) {
      const prepare::Built built = source.build(kernel, {.mode = mode, .copied_constants = copies}, compiler);
      patches += std::holds_alternative<prepare::CompiledKernel>(built) ? 1 : 0;
    }
  }
  return patches;
}

}  // namespace elastic::sass
