#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "image/image.h"

namespace elastic::prepare {

/// The PTX that a compiler or linker made a cubin from, packed so that memory and the disk cache can hold it alike.
using Recipe = std::string;

Recipe recipe_of(const std::vector<image::PtxSource>& sources);

/// What a cubin is known by; nothing if the bytes are no cubin. They may run on past its end.
std::optional<std::string> key_of_cubin(std::string_view bytes);

/// The cubin's image, with the recipe's PTX behind its machine code.
Result<image::Image> image_of(std::string_view cubin, std::string_view recipe);

/// The latest recipes, up to a limit. Not safe on several threads.
class Recipes {
 public:
  explicit Recipes(std::size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  void add(const std::string& key, Recipe recipe);
  std::optional<Recipe> find(const std::string& key) const;

 private:
  std::size_t limit_bytes_;
  std::size_t bytes_ = 0;
  std::unordered_map<std::string, Recipe> by_key_;
  std::deque<std::string> oldest_first_;
};

}  // namespace elastic::prepare
