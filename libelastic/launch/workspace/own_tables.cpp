#include "launch/workspace/own_tables.h"

#include "driver/api.h"
#include "launch/workspace/regrowth.h"

namespace elastic::launch {

using device::ShareTable;
using driver::api;

bool OwnTables::allocate() {
  constexpr std::size_t kBytes = kTables * sizeof(ShareTable);
  return (memory_ != 0 || api().cuMemAlloc(&memory_, kBytes) == CUDA_SUCCESS) &&
         (pinned_ != nullptr || api().cuMemHostAlloc(&pinned_, kBytes, 0) == CUDA_SUCCESS);
}

OwnTables::Table* OwnTables::take(std::uint32_t serial) {
  if (!allocate()) return nullptr;
  for (std::uint32_t tried = 0; tried < kTables; ++tried) {
    const std::uint32_t index = next_++ % kTables;
    Table& table = tables_[index];
    if (table.serial != 0 && serves(table, table.serial)) continue;
    if (!driver::ensure_event(table.written) || !driver::ensure_event(table.ended)) return nullptr;
    table.address = memory_ + index * sizeof(ShareTable);
    table.staged = static_cast<ShareTable*>(pinned_) + index;
    table.serial = serial;
    table.is_launching = true;
    return &table;
  }
  return nullptr;
}

bool OwnTables::serves(const Table& table, std::uint32_t serial) {
  return table.serial == serial && (table.is_launching || api().cuEventQuery(table.ended) == CUDA_ERROR_NOT_READY);
}

// A copy that is still under way may read the newer words, and any mix of them is safe.
CUresult OwnTables::write(Table& table, const ShareTable& shares, CUstream control) {
  *table.staged = shares;
  const CUresult status = api().cuMemcpyHtoDAsync(table.address, table.staged, sizeof(ShareTable), control);
  return status == CUDA_SUCCESS ? api().cuEventRecord(table.written, control) : status;
}

CUstream OwnTables::stream_for_helpers() { return idle_stream_among(streams_); }

}  // namespace elastic::launch
