#pragma once

#include <cuda.h>

#include <array>
#include <map>
#include <memory>
#include <mutex>

#include "limits/account.h"
#include "registry/context.h"

namespace elastic::limits {

/// The memory that the program holds by an address or a handle. Physical memory lives until its last handle and its
/// last mapping have gone.
class Allocations {
 public:
  enum class By : std::uint8_t { address, array, handle, mapping };

  struct Held {
    std::shared_ptr<Charge> charge;
    std::shared_ptr<registry::Context> context;  ///< With which it ends, if with any.
  };

  void add(By kind, std::uint64_t name, Held held);
  void map(CUdeviceptr address, CUmemGenericAllocationHandle handle);
  /// The program has got one more handle for what is mapped there.
  void retain(CUdeviceptr address, CUmemGenericAllocationHandle handle);

  /// Runs `release`, and gives back what has the names from `first` to `last` if it succeeds. They are taken out
  /// before, since the driver may hand a name to another thread at once.
  template <class Release>
  CUresult remove(By kind, std::uint64_t first, std::uint64_t last, const Release& release) {
    Table taken = take(kind, first, last);
    const CUresult status = release();
    const std::lock_guard lock(mutex_);
    if (status != CUDA_SUCCESS) table_of(kind).merge(taken);
    return status;
  }

  void drop_those_of_ended_contexts();

 private:
  using Table = std::multimap<std::uint64_t, Held>;

  Table& table_of(By kind) { return tables_[static_cast<std::size_t>(kind)]; }
  Table take(By kind, std::uint64_t first, std::uint64_t last);

  std::mutex mutex_;
  std::array<Table, 4> tables_;
};

}  // namespace elastic::limits
