#include "prepare/recipes.h"

#include "image/elf_file.h"
#include "prepare/cache.h"
#include "support/text.h"

namespace elastic::prepare {
namespace {

// A recipe is the options and then the text of each source, all as C strings.
std::string take_string(std::string_view& recipe) {
  const std::string_view text = recipe.substr(0, recipe.find('\0'));
  recipe.remove_prefix(std::min(recipe.size(), text.size() + 1));
  return std::string(text);
}

}  // namespace

Recipe recipe_of(const std::vector<image::PtxSource>& sources) {
  Recipe recipe;
  for (const image::PtxSource& source : sources) {
    for (const std::string& option : source.options) recipe += option + ' ';
    recipe += concat('\0', source.text, '\0');
  }
  return recipe;
}

std::optional<std::string> key_of_cubin(std::string_view bytes) {
  if (!image::ElfFile::starts(bytes)) return std::nullopt;
  const auto cubin = image::ElfFile::read(bytes);
  if (!cubin || cubin->header().e_machine != EM_CUDA) return std::nullopt;
  return digest_of({"recipe 1", bytes.substr(0, cubin->size())});
}

Result<image::Image> image_of(std::string_view cubin, std::string_view recipe) {
  auto image = image::read_bytes(cubin);
  if (!image) return image;
  // Any PTX that the cubin holds for debuggers may lack the options.
  std::erase_if(image->loaded.entries, [](const image::Entry& entry) { return entry.is_ptx; });
  if (image->loaded.entries.empty()) return Error{"the image holds no machine code"};
  image::Entry& code = image->loaded.entries.front();
  code.payload = cubin.substr(0, code.full_size);
  while (!recipe.empty()) {
    image::Entry ptx{.is_ptx = true, .architecture = code.architecture};
    ptx.options = take_string(recipe);
    ptx.payload = take_string(recipe);
    ptx.full_size = ptx.payload.size();
    image->linked.emplace_back().entries.push_back(std::move(ptx));
  }
  return image;
}

void Recipes::add(const std::string& key, Recipe recipe) {
  if (recipe.empty() || recipe.size() > limit_bytes_ || by_key_.contains(key)) return;
  while (bytes_ + recipe.size() > limit_bytes_) {
    if (const auto oldest = by_key_.extract(oldest_first_.front())) bytes_ -= oldest.mapped().size();
    oldest_first_.pop_front();
  }
  oldest_first_.push_back(key);
  bytes_ += by_key_.emplace(key, std::move(recipe)).first->second.size();
}

std::optional<Recipe> Recipes::find(const std::string& key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace elastic::prepare
