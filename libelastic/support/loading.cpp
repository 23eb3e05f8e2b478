#include "support/loading.h"

#include <algorithm>
#include <array>

#include "support/cuda_libraries.h"
#include "support/files.h"
#include "support/user_text.h"

namespace elastic {
namespace {

constexpr std::string_view kOwnName = "libelastic";

bool comes_first() {
  static constexpr std::array<std::string_view, 3> kHooked = {"libc.so", "libdl.so", "libcuda.so"};
  const std::string own = library_at(kOwnName.data());
  for (const std::string& path : loaded_libraries("")) {
    const std::string_view name = file_name_of(path);
    if (name == own) return true;
    if (std::ranges::any_of(kHooked, [name](std::string_view hooked) { return name.starts_with(hooked); })) break;
  }
  return false;
}

}  // namespace

Loading find_loading() {
  const bool is_interposed = comes_first();
  const bool is_needed = is_needed_by_a_library(kOwnName);
  // One that comes first and that nothing needs was preloaded in some way, as by /etc/ld.so.preload.
  const bool is_preloaded =
      is_interposed && (!is_needed || environment("LD_PRELOAD").find(kOwnName) != std::string::npos);
  return {is_interposed, is_preloaded, is_needed || !is_preloaded};
}

}  // namespace elastic
