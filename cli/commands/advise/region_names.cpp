#include "commands/advise/region_names.h"

#include <array>
#include <cinttypes>
#include <cstdio>

#include "process/supervisor.h"
#include "support/files.h"
#include "support/kernel_names.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

std::string in_hexadecimal(std::uint64_t address) {
  std::array<char, 24> text{};
  std::snprintf(text.data(), text.size(), "0x%" PRIx64, address);
  return text.data();
}

/// The function and the place of each address, a line each.
std::string look_up(const TracedRegion& region) {
  std::string lines;
  Supervisor().run({.command = {"addr2line", "--functions", "--exe", region.object, in_hexadecimal(region.body),
                                in_hexadecimal(region.caller)},
                    .on_output = [&](std::string_view bytes) { lines += bytes; },
                    .on_errors = [](std::string_view) {}});
  return lines;
}

}  // namespace

RegionName name_of(const TracedRegion& region) {
  const std::string answer = look_up(region);
  const std::vector<std::string_view> lines = split(answer, "\n");
  RegionName name;
  if (lines.size() == 4) {
    // GCC names a region's body after its function.
    const std::size_t suffix = lines[0].find("._omp_fn");
    const std::string function(suffix == std::string_view::npos ? lines[2] : lines[0].substr(0, suffix));
    if (function != "??") name.function = names_of(function).full;
    const std::string_view place = lines[1].substr(0, lines[1].rfind(" (discriminator"));
    name.line = whole_number(place.substr(place.rfind(':') + 1)).value_or(0);
    if (name.line != 0) name.file = place.substr(0, place.rfind(':'));
  }
  // LLVM's call may be its function's last jump, and then seems to come from another.
  if (const auto fields = split(region.source, ";"); fields.size() >= 3 && whole_number(fields[2]) > 0U)
    name = {std::string(fields[1]), std::string(fields[0]), static_cast<unsigned>(*whole_number(fields[2]))};
  const std::string place = name.line != 0 ? concat(file_name_of(name.file), ':', name.line)
                                           : concat(file_name_of(region.object), '+', in_hexadecimal(region.body));
  name.whole = name.function.empty() ? place : concat(name.function, " (", place, ')');
  return name;
}

}  // namespace elastic::cli
