#include "prepare/cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "prepare/cache_space.h"
#include "prepare/site_cache.h"
#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"

namespace elastic::prepare {
namespace {

void warn(std::string_view cause) { log::warn_once("cache", concat(cause, "; compiling without the cache")); }

/// An entry is the cubin, then a digest of the key and the cubin.
std::optional<std::string> read_entry(const FileDescriptor& file, const std::string& path, const std::string& key,
                                      std::uint64_t limit_bytes) {
  auto entry = read_all(file, path, limit_bytes);
  if (!entry || entry->size() < kDigestLength) return std::nullopt;
  const std::string_view cubin(entry->data(), entry->size() - kDigestLength);
  if (!entry->ends_with(digest_of({key, cubin}))) {
    log::info("the cache entry ", path, " is damaged; compiling it again");
    return std::nullopt;
  }
  entry->resize(cubin.size());
  return std::move(*entry);
}

}  // namespace

std::string cache_key(std::string_view backend, const std::vector<std::string_view>& inputs) {
  return digest_of({backend, digest_of(inputs)});
}

Cache::Cache(std::string folder, std::uint64_t limit_bytes, std::string site_folder)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes), site_folder_(std::move(site_folder)) {}

std::optional<std::string> Cache::find(const std::string& key) {
  if (auto cubin = find_at_site(key)) return cubin;
  if (!is_usable()) return std::nullopt;
  const std::string path = path_of(key);
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  if (const auto trusted = check_trust(status, path); !trusted) {
    log::warn_once("cache", concat(trusted.error().message, "; compiling it again"));
    return std::nullopt;
  }
  auto cubin = read_entry(file, path, key, limit_bytes_);
  // Eviction goes by modification time: most file systems do not keep access times up to date.
  if (cubin) ::futimens(file.get(), nullptr);
  return cubin;
}

std::optional<std::string> Cache::find_at_site(const std::string& key) const {
  constexpr std::uint64_t kLargestEntry = std::uint64_t{1} << 30;
  if (site_folder_.empty()) return std::nullopt;
  const std::string name = concat(key, kEntryExtension);
  const Result<FileDescriptor> file = open_site_entry(site_folder_, name);
  if (!file) log::warn_once("site cache", concat(file.error().message, "; going on without the site's cache"));
  return file && *file ? read_entry(*file, concat(site_folder_, '/', name), key, kLargestEntry) : std::nullopt;
}

void Cache::store(const std::string& key, std::string_view cubin) {
  const std::string entry = concat(cubin, digest_of({key, cubin}));
  if (!is_usable() || !is_worth_keeping(entry.size(), limit_bytes_)) return;
  if (const auto stored = replace_private_file(path_of(key), entry); !stored) return warn(stored.error().message);
  count_new_entry(folder_, entry.size(), limit_bytes_);
}

bool Cache::is_usable() {
  if (limit_bytes_ == 0) return false;
  const std::lock_guard lock(mutex_);
  if (!usable_) {
    if (folder_.empty()) return false;
    // The cache holds code, so whoever can write to it can run code in this process.
    const auto opened = open_private_folder(folder_);
    if (opened) {
      folder_ = *opened;
    } else {
      warn(opened.error().message);
    }
    usable_ = static_cast<bool>(opened);
  }
  return *usable_;
}

std::string Cache::path_of(std::string_view key) const { return concat(folder_, '/', key, kEntryExtension); }

}  // namespace elastic::prepare
