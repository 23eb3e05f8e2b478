#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "prepare/cache.h"
#include "prepare/jit_link.h"
#include "support/result.h"

namespace elastic::prepare {

/// PTX to cubin, through the disk cache and nvJitLink, which a cache hit does not open. Safe on several threads.
class Compiler {
 public:
  struct Settings {
    std::string cache_dir;  ///< Empty for no cache.
    std::uint64_t cache_bytes = 0;
    /// As cuDriverGetVersion gives it, or 0. A compiler of a later major version makes code that it cannot load.
    int driver_version = 0;
    /// The nvJitLink libraries to try, in place of those found on this machine.
    std::optional<std::vector<std::string>> libraries;
    std::string site_cache_dir;  ///< Empty for none.
  };

  /// Touches no file.
  explicit Compiler(Settings settings);

  struct Cubin {
    std::string bytes;
    std::size_t compiler = 0;  ///< Which of the nvJitLink libraries found made it.
  };

  /// Uses the first library from `first_compiler` on that accepts the PTX. If the driver refuses the result, ask again
  /// from the next one.
  Result<Cubin> compile(const std::string& ptx, const std::vector<std::string>& options, std::uint32_t architecture,
                        std::size_t first_compiler = 0);

  /// For a back end that makes its cubins without PTX.
  Cache& cache() { return cache_; }

 private:
  struct Library {
    std::string path;
    std::string identity;
    std::optional<Result<JitLink>> opened;
  };

  void find_libraries();
  const Result<JitLink>& open(Library& library);
  Result<Cubin> assemble(const std::string& ptx, const std::vector<std::string>& options, const std::string& target,
                         std::size_t first);
  Error none_left() const;

  const Settings settings_;
  Cache cache_;

  std::mutex mutex_;
  bool searched_ = false;
  std::vector<Library> libraries_;
  std::string too_new_;
};

}  // namespace elastic::prepare
