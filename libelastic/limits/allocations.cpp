#include "limits/allocations.h"

namespace elastic::limits {

void Allocations::add(By kind, std::uint64_t name, Held held) {
  const std::lock_guard lock(mutex_);
  table_of(kind).emplace(name, std::move(held));
}

void Allocations::map(CUdeviceptr address, CUmemGenericAllocationHandle handle) {
  const std::lock_guard lock(mutex_);
  const auto found = table_of(By::handle).find(handle);
  // An imported one counts for the process that made it.
  table_of(By::mapping).emplace(address, found == table_of(By::handle).end() ? Held() : found->second);
}

void Allocations::retain(CUdeviceptr address, CUmemGenericAllocationHandle handle) {
  const std::lock_guard lock(mutex_);
  if (const auto after = table_of(By::mapping).upper_bound(address); after != table_of(By::mapping).begin())
    table_of(By::handle).emplace(handle, std::prev(after)->second);
}

Allocations::Table Allocations::take(By kind, std::uint64_t first, std::uint64_t last) {
  const std::lock_guard lock(mutex_);
  Table& table = table_of(kind);
  Table taken;
  // A handle that was retained is there several times, and each release takes one.
  for (auto each = table.lower_bound(first); each != table.end() && each->first <= last;) {
    const auto next = table.upper_bound(each->first);
    taken.insert(table.extract(std::exchange(each, next)));
  }
  return taken;
}

void Allocations::drop_those_of_ended_contexts() {
  const std::lock_guard lock(mutex_);
  for (Table& table : tables_)
    std::erase_if(table, [](const auto& each) { return each.second.context && !each.second.context->alive; });
}

}  // namespace elastic::limits
