#include "image/link_groups.h"

#include <algorithm>
#include <set>
#include <string_view>

namespace elastic::image {
namespace {

using Names = std::set<std::string_view>;

// Each link gets its own copy of the units that might belong to any.
constexpr std::size_t kMaxLinks = 256;

void add_kernels(const Unit& unit, Names& names) {
  for (const Entry& entry : unit.entries) names.insert(entry.kernels.begin(), entry.kernels.end());
}

bool defines_any(const Unit& unit, const Names& names) {
  return std::ranges::any_of(unit.entries, [&](const Entry& entry) {
    return std::ranges::any_of(entry.kernels, [&](const std::string& kernel) { return names.contains(kernel); });
  });
}

/// The linker's output has no PTX, and no kernel that its input lacks.
bool is_linked_from(const Unit& unit, const Names& relocatable_kernels) {
  Names kernels;
  add_kernels(unit, kernels);
  return !kernels.empty() && std::ranges::none_of(unit.entries, &Entry::is_ptx) &&
         std::ranges::all_of(kernels, [&](std::string_view name) { return relocatable_kernels.contains(name); });
}

}  // namespace

void attach_relocatable_units(std::vector<Image>& images, std::vector<Unit> units) {
  if (units.empty()) return;
  Names relocatable_kernels;
  for (const Unit& unit : units) add_kernels(unit, relocatable_kernels);

  std::vector<Image*> links;
  Names linked_kernels;
  for (Image& image : images) {
    if (links.size() == kMaxLinks || !is_linked_from(image.loaded, relocatable_kernels)) continue;
    links.push_back(&image);
    add_kernels(image.loaded, linked_kernels);
  }
  // An object file is not linked yet.
  if (images.empty() && units.size() == 1) return images.push_back({std::move(units.front())});
  // Units with only PTX are linked by the driver.
  if (links.empty()) return images.push_back({.linked = std::move(units)});

  for (Image* link : links) {
    Names own_kernels;
    add_kernels(link->loaded, own_kernels);
    for (const Unit& unit : units) {
      if (defines_any(unit, own_kernels) || !defines_any(unit, linked_kernels)) link->linked.push_back(unit);
    }
  }
}

}  // namespace elastic::image
