#pragma once

#include <cstdint>
#include <ctime>
#include <string>
#include <vector>

#include "support/result.h"

namespace elastic::cli {

struct CacheFile {
  std::string path;
  bool is_plan = false;
  std::uint64_t bytes = 0;
  std::time_t last_use = 0;
};

/// The library's files in a cache folder, which need not exist, the latest used first. Nothing else is listed.
Result<std::vector<CacheFile>> files_in_cache(const std::string& folder);

struct CacheContents {
  std::string kind;                  ///< "kernel", "ptx", "plan" or "unreadable".
  std::string gpu;                   ///< A kernel's architecture, or the name of a plan's GPU.
  std::vector<std::string> kernels;  ///< Mangled.
  bool is_across_processes = false;  ///< Such a plan has a digest for each stream in place of its kernels.
};

CacheContents contents_of(const CacheFile& file);

}  // namespace elastic::cli
