#include "commands/cache/cache_files.h"

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "image/image.h"
#include "plan/stored_plan.h"
#include "prepare/cache_space.h"
#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/text.h"

namespace elastic::cli {
namespace {

void add_files(std::vector<CacheFile>& files, const std::string& folder, bool are_plans) {
  for (const std::string& name : names_in(folder)) {
    if (!prepare::is_entry_name(name, are_plans ? ".json" : prepare::kEntryExtension)) continue;
    std::string path = concat(folder, '/', name);
    if (struct stat status{}; ::lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      files.push_back({std::move(path), are_plans, static_cast<std::uint64_t>(status.st_size), status.st_mtim.tv_sec});
    }
  }
}

CacheContents plan_in(std::string_view text) {
  const auto record = plan::stored_plan_from_json(text);
  if (!record || !*record) return {"unreadable"};
  CacheContents contents{"plan", (*record)->gpu};
  contents.is_across_processes = (*record)->kind == plan::StoredPlan::Kind::processes;
  for (const plan::TenantSketch& tenant : (*record)->tenants) {
    for (const plan::KernelSketch& kernel : tenant.kernels) contents.kernels.push_back(kernel.name);
  }
  return contents;
}

CacheContents code_in(std::string_view bytes) {
  // The cache also keeps the PTX behind cubins that a program compiled while it ran.
  if (!bytes.starts_with("\177ELF")) return {bytes.find(".version") == std::string_view::npos ? "unreadable" : "ptx"};
  const auto images = image::read_file_contents(bytes);
  if (!images || images->front().loaded.entries.empty()) return {"unreadable"};
  const image::Entry& code = images->front().loaded.entries.front();
  return {"kernel", concat("sm_", code.architecture), code.kernels};
}

}  // namespace

Result<std::vector<CacheFile>> files_in_cache(const std::string& folder) {
  if (::access((folder + "/.").c_str(), R_OK) != 0 && errno != ENOENT) return system_error("read", folder);
  std::vector<CacheFile> files;
  add_files(files, folder, false);
  add_files(files, folder + "/plans", true);
  std::ranges::sort(files, std::greater(), [](const CacheFile& file) { return std::tie(file.last_use, file.path); });
  return files;
}

CacheContents contents_of(const CacheFile& file) {
  const auto bytes = read_whole_file(file.path, image::kMaxCodeBytes);
  if (!bytes) return {"unreadable"};
  return file.is_plan ? plan_in(*bytes) : code_in(*bytes);
}

}  // namespace elastic::cli
