#pragma once

#include <string>
#include <vector>

#include "image/image.h"
#include "tests/basics/scratch.h"

namespace elastic::testing {

inline std::string fixture(const std::string& name) { return ELASTIC_FIXTURES "/" + name; }

inline std::vector<image::PtxSource> sources_of(const Result<image::Image>& image, std::uint32_t architecture) {
  const auto sources = image ? image::ptx_for(*image, architecture) : image.error();
  EXPECT_TRUE(sources) << error_of(sources);
  return sources ? *sources : std::vector<image::PtxSource>{};
}

template <class Value>
std::string patched(std::string bytes, std::size_t offset, Value value) {
  return bytes.replace(offset, sizeof(Value), reinterpret_cast<const char*>(&value), sizeof(Value));
}

}  // namespace elastic::testing
