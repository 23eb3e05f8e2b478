#pragma once

#include <string>
#include <vector>

#include "image/image.h"
#include "prepare/source.h"

namespace elastic::sass {

/// A fat binary that CMakeLists.txt has built, with both PTX and machine code.
inline image::Image image_named(const std::string& name) {
  return image::read_file(COMPILED_DIR "/" + name + ".fatbin")->front();
}

inline std::vector<std::string> kernels_in(const image::Image& image) {
  return image::machine_code_for(image.loaded, 90)->kernels;
}

inline prepare::Source source_of(const image::Image& image, Route route, bool may_assert = false) {
  return {image, {90, may_assert, route}};
}

}  // namespace elastic::sass
