#include <algorithm>
#include <climits>
#include <cstring>
#include <map>
#include <set>

#include "commands/advise/advice.h"
#include "image/image.h"
#include "ptx/link.h"
#include "ptx/parse.h"
#include "support/kernel_names.h"
#include "support/text.h"
#include "support/user_text.h"
#include "terminal/terminal.h"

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
  // Namespaces may be left out, since nobody would type an anonymous one.
  const auto ends_with_it = [&](const std::string& spelling) {
    return spelling == name || spelling.ends_with("::" + name);
  };
  return name == mangled || name == names.signature || ends_with_it(names.bare) || ends_with_it(names.full);
}

/// With a sign or without.
bool fits(const predict::Argument& argument, std::uint64_t bytes) {
  std::int64_t number = 0;
  if (argument.size() != sizeof number || bytes == 0 || bytes >= sizeof number) return true;
  std::memcpy(&number, argument.data(), sizeof number);
  const std::int64_t values = std::int64_t{1} << (CHAR_BIT * bytes);
  return -values / 2 <= number && number < values;
}

Result<> check_arguments(const std::string& name, const ptx::Function& kernel, const predict::Launch& launch) {
  if (launch.arguments.size() > kernel.parameters.size()) {
    return Error{concat(in_quotes(name), " takes ", counted(kernel.parameters.size(), "argument"),
                        ", but --arguments gives ", launch.arguments.size())};
  }
  for (std::size_t place = 0; place < launch.arguments.size(); ++place) {
    if (const std::uint64_t bytes = kernel.parameters[place].bytes(); !fits(launch.arguments[place], bytes))
      return Error{
          concat("argument ", place + 1, " of ", in_quotes(name), " does not fit its ", counted(bytes, "byte"))};
  }
  return {};
}

}  // namespace

Result<std::vector<KernelAdvice>> kernels_to_advise_on(const Input& input, const std::string& only,
                                                       const predict::Launch& launch, bool with_partners) {
  const auto images = image::read_file(input.path);
  if (!images) return images.error();
  std::vector<KernelAdvice> kernels;
  std::map<std::string, std::size_t> places;
  std::set<std::uint32_t, std::greater<>> architectures;
  const Result<> listed = for_each_kernel(input, *images, [&](const Kernel& kernel) {
    const bool is_asked_for = only.empty() || is_named(kernel.name, only);
    if (!is_asked_for && !with_partners) return Next::go_on;
    architectures.insert(kernel.architecture);
    if (places.emplace(kernel.name, kernels.size()).second) kernels.push_back({kernel.name, is_asked_for});
    return Next::go_on;
  });
  if (!listed) return listed.error();
  const auto asked_for = std::ranges::count_if(kernels, &KernelAdvice::is_asked_for);
  if (asked_for == 0 && !only.empty()) return Error{concat(input.path, " has no kernel ", in_quotes(only))};

  for (const std::uint32_t architecture : architectures) {
    for (const image::Image& image : *images) {
      const std::optional<ptx::Module> module = module_of(image, architecture);
      if (!module) continue;
      predict::FeatureFinder finder(*module);
      for (const ptx::Item& item : module->items) {
        const auto* function = std::get_if<ptx::Function>(&item);
        const auto place = function == nullptr ? places.end() : places.find(function->name);
        if (place == places.end() || kernels[place->second].features) continue;
        KernelAdvice& kernel = kernels[place->second];
        if (!only.empty() && kernel.is_asked_for && asked_for == 1) {
          if (const Result<> checked = check_arguments(only, *function, launch); !checked) return checked.error();
        }
        const predict::Launch own = kernel.is_asked_for ? launch : predict::Launch{launch.grid, launch.block};
        if (const auto features = finder.features_of(function->name, own)) kernel.features = *features;
      }
    }
  }
  return kernels;
}

}  // namespace elastic::cli
