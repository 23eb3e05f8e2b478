// Device memory is host memory, and its addresses are the host's.

#include <cstring>

#include "tests/support/fake_driver/objects.h"

namespace fake {
namespace {

constexpr char kUninitialised = 0x5A;
constexpr std::size_t kAlignment = 256;

void write_in_order(CUstream handle, CUdeviceptr address, std::string bytes) {
  Stream& stream = stream_of(handle);
  char* target = find_memory(*stream.context, address, bytes.size());
  require(target != nullptr);
  submit(stream, {.on_end = [target, copy = std::move(bytes)](Time, Time) { copy.copy(target, copy.size()); }});
}

}  // namespace

CUdeviceptr allocate(Context& context, std::size_t bytes) {
  std::vector<char> block(bytes + kAlignment, kUninitialised);
  const auto start = reinterpret_cast<CUdeviceptr>(block.data());
  const CUdeviceptr address = (start + kAlignment - 1) / kAlignment * kAlignment;
  block.resize(address - start + bytes);
  context.memory[address] = std::move(block);
  return address;
}

char* find_memory(Context& context, CUdeviceptr address, std::size_t bytes) {
  const auto after = context.memory.upper_bound(address);
  if (after == context.memory.begin()) return nullptr;
  std::vector<char>& block = std::prev(after)->second;
  const std::size_t offset = address - reinterpret_cast<CUdeviceptr>(block.data());
  return offset + bytes <= block.size() ? block.data() + offset : nullptr;
}

FAKE_CALL(cuMemAlloc_v2, 3020, (CUdeviceptr * address, std::size_t bytes), (address, bytes)) {
  forbid_unless_relaxed(current_context());
  *address = allocate(current_context(), bytes);
}

FAKE_CALL(cuMemHostAlloc, 2020, (CUdeviceptr * address, std::size_t bytes, unsigned flags), (address, bytes, flags)) {
  require(flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED);
  CUdeviceptr allocated = 0;
  body_cuMemAlloc_v2(&allocated, bytes);
  std::memcpy(address, &allocated, sizeof allocated);
}

FAKE_CALL(cuMemFree_v2, 3020, (CUdeviceptr address), (address)) {
  expect_idle(current_context(), "freeing memory");
  require(current_context().memory.erase(address) != 0);
}

FAKE_CALL(cuMemGetInfo_v2, 3020, (std::size_t * free, std::size_t* total), (free, total)) {
  *free = *total = std::size_t{16} << 30;
  for (const auto& [address, block] : current_context().memory) *free -= block.size();
}

FAKE_STREAM_CALL(cuMemcpyHtoDAsync_v2, 3020, (CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream),
                 (to, from, bytes, stream)) {
  write_in_order(stream, to, std::string(static_cast<const char*>(from), bytes));
}

FAKE_STREAM_CALL(cuMemcpyDtoDAsync_v2, 3020, (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream handle),
                 (to, from, bytes, handle)) {
  Stream& stream = stream_of(handle);
  char* target = find_memory(*stream.context, to, bytes);
  const char* source = find_memory(*stream.context, from, bytes);
  require(target != nullptr && source != nullptr);
  submit(stream, {.on_end = [=](Time, Time) { std::memmove(target, source, bytes); }});
}

FAKE_STREAM_CALL(cuMemsetD8Async, 3020, (CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream),
                 (to, value, bytes, stream)) {
  write_in_order(stream, to, std::string(bytes, static_cast<char>(value)));
}

}  // namespace fake
