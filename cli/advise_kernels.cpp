#include <map>
#include <set>

#include "advise.h"
#include "image/image.h"
#include "ptx/link.h"
#include "ptx/parse.h"
#include "support/kernel_names.h"
#include "support/text.h"
#include "support/user_text.h"
#include "terminal.h"

namespace elastic::cli {
namespace {

/// Nothing if the image is closed on that architecture, or its PTX cannot be read.
std::optional<ptx::Module> module_of(const image::Image& image, std::uint32_t architecture) {
  const auto sources = image::ptx_for(image, architecture);
  if (!sources || sources->empty()) return std::nullopt;
  std::vector<ptx::Module> modules;
  for (const image::PtxSource& source : *sources) {
    Result<ptx::Module> module = ptx::parse(source.text);
    if (!module) return std::nullopt;
    modules.push_back(*std::move(module));
  }
  if (modules.size() == 1) return std::move(modules.front());
  Result<ptx::Module> linked = ptx::link(std::move(modules));
  return linked ? std::optional(*std::move(linked)) : std::nullopt;
}

bool is_named(const std::string& mangled, const std::string& name) {
  const KernelNames names = names_of(mangled);
  return name == mangled || name == names.bare || name == names.full || name == names.signature;
}

}  // namespace

Result<std::vector<KernelAdvice>> kernels_to_advise_on(const Input& input, const std::string& only,
                                                       const predict::Launch& launch) {
  const auto images = image::read_file(input.path);
  if (!images) return images.error();
  std::vector<KernelAdvice> kernels;
  std::map<std::string, std::size_t> places;
  std::set<std::uint32_t, std::greater<>> architectures;
  const Result<> listed = for_each_kernel(input, *images, [&](const Kernel& kernel) {
    if (!only.empty() && !is_named(kernel.name, only)) return Next::go_on;
    architectures.insert(kernel.architecture);
    if (places.emplace(kernel.name, kernels.size()).second) kernels.push_back({kernel.name});
    return Next::go_on;
  });
  if (!listed) return listed.error();
  if (kernels.empty() && !only.empty()) return Error{concat(input.path, " has no kernel ", in_quotes(only))};

  for (const std::uint32_t architecture : architectures) {
    for (const image::Image& image : *images) {
      const std::optional<ptx::Module> module = module_of(image, architecture);
      if (!module) continue;
      predict::FeatureFinder finder(*module);
      for (const ptx::Item& item : module->items) {
        const auto* function = std::get_if<ptx::Function>(&item);
        const auto place = function == nullptr ? places.end() : places.find(function->name);
        if (place == places.end() || kernels[place->second].features) continue;
        if (!only.empty() && kernels.size() == 1 && launch.arguments.size() > function->parameters.size()) {
          return Error{concat(in_quotes(only), " takes ", counted(function->parameters.size(), "argument"),
                              ", but --arguments gives ", launch.arguments.size())};
        }
        if (const auto features = finder.features_of(function->name, launch))
          kernels[place->second].features = *features;
      }
    }
  }
  return kernels;
}

}  // namespace elastic::cli
