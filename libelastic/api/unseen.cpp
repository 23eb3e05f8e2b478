#include "api/unseen.h"

#include <dlfcn.h>

#include "api/answer.h"
#include "driver/api.h"
#include "prepare/source.h"
#include "support/cuda_libraries.h"

namespace elastic::api {
namespace {

bool holds(const image::Image& image, const std::string& name, std::uint32_t architecture) {
  const auto lists_it = [&](const image::Entry& entry) { return std::ranges::count(entry.kernels, name) != 0; };
  if (std::ranges::any_of(image.loaded.entries, lists_it)) return true;
  return std::ranges::all_of(image.loaded.entries, &image::Entry::is_ptx) &&
         std::ranges::count(prepare::Source(image, {architecture}).kernels(), name) != 0;
}

Result<image::Image> image_holding(const void* symbol, const std::string& name, std::uint32_t architecture) {
  const std::string path = file_mapped_at(symbol);
  if (path.empty()) return Error{"its symbol is in no file"};
  auto images = image::read_file(path);
  if (!images) return images.error();
  std::erase_if(*images, [&](const image::Image& image) { return !holds(image, name, architecture); });
  if (images->size() == 1) return std::move(images->front());
  if (images->empty()) return Error{concat(path, " does not hold it")};
  return Error{concat("several source files of ", path, " define it; link the program itself to the library")};
}

/// Its unloading would not be seen either, and another library's kernel could then take the same addresses.
void keep_loaded(const void* symbol) {
  Dl_info info{};
  if (dladdr(symbol, &info) != 0 && dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr)
    dlerror();
}

}  // namespace

elastic_status adopt(registry::Registry& registry, const elastic_launch_config& config, std::uint32_t architecture) {
  const char* name = nullptr;
  if (const CUresult status = driver::api().cuFuncGetName(&name, config.function); status != CUDA_SUCCESS)
    return answer(status, "looking up the function");
  if (config.symbol == nullptr) {
    return fail(ELASTIC_NOT_INTERPOSED, concat(printable(name),
                                               ": its loading was not seen; link the program itself "
                                               "to the library, before the driver, or give the kernel's symbol"));
  }
  keep_loaded(config.symbol);
  auto module = std::make_shared<registry::Module>();
  module->owner = library_at(config.symbol);
  module->loaded_from = config.symbol;
  module->is_adopted = true;
  if (config.blocks_parameter == 0) module->image = image_holding(config.symbol, name, architecture);
  registry.adopt(config.function, name, std::move(module));
  return ELASTIC_OK;
}

}  // namespace elastic::api
