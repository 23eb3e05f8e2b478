#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "prepare/cache.h"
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
  };

  /// Touches no file.
  explicit Compiler(Settings settings);
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  ~Compiler();

  struct Cubin {
    std::string bytes;
    std::size_t compiler = 0;  ///< Which of the nvJitLink libraries found made it.
  };

  /// Uses the first library from `first_compiler` on that accepts the PTX. If the driver refuses the result, ask again
  /// from the next one.
  Result<Cubin> compile(const std::string& ptx, const std::vector<std::string>& options, std::uint32_t architecture,
                        std::size_t first_compiler = 0);

  /// For a back end that makes its cubins without PTX.
  Cache& cache();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace elastic::prepare
