#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <mutex>

#include "device/share_table.h"

namespace elastic::launch {

/// The share tables of a context's resizable launches, and the streams of their helpers. Hold `mutex` to use it.
class OwnTables {
 public:
  static constexpr std::uint32_t kTables = 256;

  struct Table {
    CUdeviceptr address = 0;
    device::ShareTable* staged = nullptr;  ///< Pinned.
    CUevent written = nullptr;
    CUevent ended = nullptr;    ///< Follows the launch that has it.
    std::uint32_t serial = 0;   ///< Of that launch; 0 for none.
    bool is_launching = false;  ///< Its launch is still to be queued, so `ended` says nothing.
  };

  /// One whose launch has ended, for the launch with this serial. Null if there is none. In the tables' context.
  Table* take(std::uint32_t serial);
  /// Whether the table still belongs to this launch, and that has not ended.
  static bool serves(const Table& table, std::uint32_t serial);
  static CUresult write(Table& table, const device::ShareTable& shares, CUstream control);

  /// Null if all are busy.
  CUstream stream_for_helpers();

  std::mutex mutex;

 private:
  bool allocate();

  CUdeviceptr memory_ = 0;
  void* pinned_ = nullptr;
  std::array<Table, kTables> tables_{};
  std::uint32_t next_ = 0;
  std::array<CUstream, 64> streams_{};
};

}  // namespace elastic::launch
