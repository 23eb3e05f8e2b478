#pragma once

#include <cstdint>
#include <string>

namespace elastic::cli {

/// One line of `elastic doctor`.
struct Finding {
  enum class Status : std::uint8_t { ok, warning, failed, skipped };

  std::string check;
  Status status = Status::ok;
  std::string detail;
  std::string remedy;
};

}  // namespace elastic::cli
