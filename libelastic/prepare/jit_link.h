#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace elastic::prepare {

/// Asks for code as `nvcc -rdc` and the linkers make it.
inline constexpr std::string_view kRelocatable = "--compile-only";

/// One nvJitLink library. It stays loaded for the life of the process, and any number of threads may use it.
class JitLink {
 public:
  static Result<JitLink> open(const std::string& path);

  /// Assembles one self-contained module for a target such as "sm_90a", with options in ptxas's spelling.
  /// The code is whole-program code, unless they include kRelocatable.
  Result<std::string> compile(const std::string& ptx, const std::vector<std::string>& options,
                              const std::string& target) const;

 private:
  // The calls of nvJitLink.h, whose own declarations are tied to one release.
  using Handle = void*;
  using Status = int;

  Result<std::string> assemble(const std::string& ptx, const std::vector<std::string>& options) const;
  Result<Handle> create(const std::vector<std::string>& options) const;
  Error failure(Handle link, Status status) const;

  Status (*create_)(Handle*, unsigned, const char**) = nullptr;
  Status (*destroy_)(Handle*) = nullptr;
  Status (*add_data_)(Handle, int, const void*, std::size_t, const char*) = nullptr;
  Status (*complete_)(Handle) = nullptr;
  Status (*cubin_size_)(Handle, std::size_t*) = nullptr;
  Status (*cubin_)(Handle, void*) = nullptr;
  Status (*error_log_size_)(Handle, std::size_t*) = nullptr;
  Status (*error_log_)(Handle, char*) = nullptr;
};

}  // namespace elastic::prepare
