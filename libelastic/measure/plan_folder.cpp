#include "measure/plan_folder.h"

#include <fcntl.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "prepare/digest.h"
#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/log.h"

namespace elastic::measure {
namespace {

constexpr std::string_view kExtension = ".json";
constexpr std::uint64_t kMostBytes = std::uint64_t{16} << 20;

// The cache of kernels usually meets the same cause, so one warning stands for both.
void warn(const Error& error) { log::warn_once("cache", concat(error.message, "; going on without the cache")); }

/// Empty if the file is of a later version.
Result<std::optional<plan::StoredPlan>> load(const std::string& path) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return system_error("read", path);
  if (!S_ISREG(status.st_mode)) return Error{"it is not a plain file"};
  if (auto trusted = check_trust(status, path); !trusted) return trusted.error();
  const auto text = read_all(file, path, kMostBytes);
  if (!text) return text.error();
  // Eviction goes by modification time.
  ::futimens(file.get(), nullptr);
  return plan::stored_plan_from_json(*text);
}

}  // namespace

std::string PlanFolder::key_of(const plan::StoredPlan& record) { return prepare::digest_of({record.identity()}); }

std::string PlanFolder::file_of(const std::string& key) {
  if (const std::string unchecked = std::exchange(cache_, {}); !unchecked.empty()) {
    const auto cache = open_private_folder(unchecked);
    if (cache) {
      path_ = *cache + "/plans";
    } else {
      warn(cache.error());
    }
    // It is made only when there is a plan to write.
    if (struct stat status{}; ::stat(path_.c_str(), &status) == 0) {
      if (const auto trusted = check_trust(status, path_); !trusted) {
        log::warn_once("plans", concat(trusted.error().message, "; plans are not kept"));
        path_.clear();
      }
    }
  }
  return path_.empty() ? "" : concat(path_, '/', key, kExtension);
}

std::optional<plan::StoredPlan> PlanFolder::read(const std::string& key) {
  const std::string path = file_of(key);
  if (struct stat status{}; path.empty() || ::lstat(path.c_str(), &status) != 0) return std::nullopt;
  auto record = load(path);
  if (record && *record && key_of(**record) != key) record = Error{"it is for other kernels than its name says"};
  if (record && !*record) record = Error{"a later version of libelastic wrote it"};
  if (record) return *std::move(record);
  log::warn_once("plans", printable(concat("the plan ", path, " is not used: ", record.error().message)));
  return std::nullopt;
}

void PlanFolder::write(const plan::StoredPlan& record) {
  const std::string path = file_of(key_of(record));
  const std::string text = plan::to_json(record);
  if (path.empty() || text.size() > kMostBytes) return;
  if (const auto old = load(path); old && !*old) return;
  if (const auto written = replace_private_file(path, text); !written) return warn(written.error());
  evict();
}

void PlanFolder::evict() const {
  std::vector<std::string> names = names_in(path_);
  std::erase_if(names, [](std::string_view name) {
    return !prepare::starts_with_digest(name) || name.substr(prepare::kDigestLength) != kExtension;
  });
  if (names.size() <= most_plans_) return;
  std::vector<std::tuple<std::time_t, long, std::string>> by_use;
  for (const std::string& name : names) {
    std::string path = concat(path_, '/', name);
    if (struct stat status{}; ::lstat(path.c_str(), &status) == 0) {
      by_use.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, std::move(path));
    }
  }
  std::ranges::sort(by_use, std::greater());
  for (std::size_t rank = most_plans_ - most_plans_ / 10; rank < by_use.size(); ++rank) {
    ::unlink(std::get<std::string>(by_use[rank]).c_str());
  }
}

}  // namespace elastic::measure
