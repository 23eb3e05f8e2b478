#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "prepare/digest.h"

namespace elastic::prepare {

/// The key for what a back end makes of its inputs. Its name keeps it from finding another's cubin.
std::string cache_key(std::string_view backend, const std::vector<std::string_view>& inputs);

/// Cubins on disk, by digest. Any number of threads and processes may share a folder: entries appear by renaming, so
/// there is no lock on it. If the folder is of no use, there is one warning and every look-up misses.
class Cache {
 public:
  /// Touches no file. An empty folder name or a limit of 0 turns the cache off. A site's folder is looked in first
  /// even then, and is never written to.
  Cache(std::string folder, std::uint64_t limit_bytes, std::string site_folder = {});

  std::optional<std::string> find(const std::string& key);
  void store(const std::string& key, std::string_view cubin);

 private:
  std::optional<std::string> find_at_site(const std::string& key) const;
  bool is_usable();
  std::string path_of(std::string_view key) const;

  std::string folder_;
  const std::uint64_t limit_bytes_;
  const std::string site_folder_;

  std::mutex mutex_;
  std::optional<bool> usable_;
};

}  // namespace elastic::prepare
