#include "interpose/jit_log.h"

#include <pthread.h>

#include <mutex>
#include <unordered_map>

#include "prepare/cache.h"
#include "prepare/recipes.h"
#include "support/files.h"
#include "support/text.h"

namespace elastic::interpose::jit_log {
namespace {

constexpr std::size_t kRememberedBytes = std::size_t{64} << 20;
// Larger files are static libraries, which we could not use.
constexpr std::uint64_t kLargestInputFile = std::uint64_t{64} << 20;

struct Link {
  image::JitOptions options;
  std::vector<image::Image> inputs;
  bool is_adding = false;  ///< Stays set if an exception lost an input.
};

struct State {
  std::mutex mutex;
  prepare::Recipes recipes{kRememberedBytes};
  /// The mutex guards the map. A link itself is used by one thread at a time, as its linker demands.
  std::unordered_map<const void*, Link> links;
};

State& state() {
  static State* const instance = [] {
    auto* made = new State;
    const auto unlock = [] { state().mutex.unlock(); };
    pthread_atfork([] { state().mutex.lock(); }, unlock, unlock);
    return made;
  }();
  return *instance;
}

std::optional<prepare::Recipe> find_recipe(const std::string& key) {
  const std::lock_guard lock(state().mutex);
  return state().recipes.find(key);
}

/// Null also if the link's result will be closed whatever goes into it.
Link* find_link(const void* handle) {
  const std::lock_guard lock(state().mutex);
  const auto found = state().links.find(handle);
  return found == state().links.end() || !found->second.options || found->second.is_adding ? nullptr : &found->second;
}

Result<image::Image> read_input(std::string_view bytes) {
  const auto key = prepare::key_of_cubin(bytes);
  const auto recipe = key ? find_recipe(*key) : std::nullopt;
  return recipe ? prepare::image_of(bytes, *recipe) : image::read_bytes(bytes);
}

template <class Read>
void add_input(const void* handle, const image::JitOptions& options, const Read& read) {
  Link* link = find_link(handle);
  if (link == nullptr) return;
  link->is_adding = true;
  Result<image::Image> input = read();
  const bool is_open = input && options;
  link->inputs.push_back(is_open ? image::assembled_with(*std::move(input), concat(*link->options, ' ', *options))
                                 : image::Image{});
  link->is_adding = false;
}

}  // namespace

void note_cubin(std::string_view cubin, const std::vector<image::PtxSource>& sources) {
  const auto key = prepare::key_of_cubin(cubin);
  if (!key) return;
  prepare::Recipe recipe = prepare::recipe_of(sources);
  const std::lock_guard lock(state().mutex);
  state().recipes.add(*key, std::move(recipe));
}

void begin_link(const void* link, image::JitOptions options) {
  const std::lock_guard lock(state().mutex);
  state().links[link] = {std::move(options)};
}

void add_bytes(const void* link, std::string_view bytes, const image::JitOptions& options) {
  add_input(link, options, [&] { return read_input(bytes); });
}

void add_file(const void* link, const char* path, const image::JitOptions& options) {
  add_input(link, options, [&] {
    const auto bytes = read_whole_file(path, kLargestInputFile);
    return bytes ? read_input(*bytes) : bytes.error();
  });
}

bool is_open(const void* link) { return find_link(link) != nullptr; }

void complete_link(const void* link, std::string_view cubin) {
  if (const Link* found = find_link(link)) note_cubin(cubin, image::sources_of_link(found->inputs, cubin));
}

void end_link(const void* link) {
  const std::lock_guard lock(state().mutex);
  state().links.erase(link);
}

std::optional<image::Image> recall(std::string_view bytes, const Options& options) {
  const auto key = prepare::key_of_cubin(bytes);
  if (!key) return std::nullopt;
  std::optional<prepare::Recipe> recipe = find_recipe(*key);
  // Merely looking must not create the folder.
  if (!recipe && real_path(options.cache_dir).empty()) return std::nullopt;
  prepare::Cache cache(options.cache_dir, options.cache_bytes);
  if (auto kept = cache.find(*key); !recipe) {
    recipe = std::move(kept);
  } else if (kept != recipe) {
    cache.store(*key, *recipe);
  }
  if (!recipe) return std::nullopt;
  auto image = prepare::image_of(bytes, *recipe);
  return image ? std::optional(*std::move(image)) : std::nullopt;
}

}  // namespace elastic::interpose::jit_log
