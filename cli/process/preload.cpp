#include "process/preload.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "prepare/digest.h"
#include "process/temporary_folder.h"
#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/settings.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

/// The loader splits LD_PRELOAD at spaces and colons, expands $ORIGIN and its like, and has no way to quote.
bool can_be_preloaded(const std::string& path) { return path.find_first_of(" :$") == std::string::npos; }

/// The link stays, because the program's children may start after we have ended.
Result<std::string> link_to(const std::string& library) {
  const std::string root = can_be_preloaded(real_path(temporary_root())) ? temporary_root() : "/tmp";
  const auto links = open_private_folder(concat(root, "/libelastic-links-", ::geteuid()));
  if (!links) return links.error();
  const auto folder = open_private_folder(concat(*links, '/', prepare::digest_of({library})));
  if (!folder) return folder.error();
  std::string link = concat(*folder, '/', file_name_of(library));
  if (::symlink(library.c_str(), link.c_str()) != 0 && errno != EEXIST) return system_error("make the link", link);
  return link;
}

}  // namespace

std::string own_path() { return real_path("/proc/self/exe"); }

Result<std::string> find_library(std::string_view name) {
  const std::filesystem::path bin = std::filesystem::path(own_path()).parent_path();
  for (const std::filesystem::path& folder : {bin.parent_path() / "lib", bin / ELASTIC_LIB_FROM_BIN, bin}) {
    const std::string path = (folder / name).lexically_normal();
    if (::access(path.c_str(), R_OK) == 0) return path;
  }
  return Error{concat(name, " is not in ", (bin.parent_path() / "lib").string(), ": keep bin/ and lib/ side by side")};
}

std::string native_preload() {
  const std::string present = environment("LD_PRELOAD");
  std::string kept;
  for (const std::string_view path : split(present, " :")) {
    if (!file_name_of(path).starts_with(kLibraryName)) kept += concat(kept.empty() ? "" : ":", path);
  }
  return kept;
}

Result<std::string> elastic_preload(std::string_view name) {
  auto library = find_library(name);
  if (library && !can_be_preloaded(*library)) library = link_to(*library);
  if (!library) return library;
  const std::string others = native_preload();
  return others.empty() ? *library : concat(others, ':', *library);
}

Variables for_preloaded_run(const std::string& preload) {
  // The library's own default for this gives way to a program's.
  return {{"LD_PRELOAD", preload}, {"ASAN_OPTIONS", concat("verify_asan_link_order=0:", environment("ASAN_OPTIONS"))}};
}

Variables without_settings() {
  Variables variables = {{kConfigVariable, ""}};
  for (const Setting& setting : settings()) variables.emplace(setting.variable(), "");
  return variables;
}

Variables for_native_run(const std::string& preload, bool is_under_mps) {
  if (!is_under_mps) return {{"LD_PRELOAD", native_preload()}};
  Variables variables = for_preloaded_run(preload);
  variables.emplace("ELASTIC_POLICY", "off");
  variables.merge(without_settings());
  return variables;
}

}  // namespace elastic::cli
