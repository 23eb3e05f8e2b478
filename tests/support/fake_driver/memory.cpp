// Device memory is host memory, and its addresses are the host's.

#include <atomic>
#include <cstring>

#include "tests/support/fake_driver/graph.h"
#include "tests/support/fake_driver/record.h"

namespace fake {
namespace {

constexpr char kUninitialised = 0x5A;
constexpr std::size_t kAlignment = 256;

void write_in_order(CUstream handle, CUdeviceptr address, std::string bytes) {
  Stream& stream = stream_of(handle);
  char* target = find_memory(*stream.context, address, bytes.size());
  require(target != nullptr);
  if (Record::is_wanted()) Record("copy").add("bytes", bytes.size()).write();
  submit(stream, {.on_end = [target, copy = std::move(bytes)](Time, Time) { copy.copy(target, copy.size()); }});
}

std::atomic_ref<cuuint32_t> word_at(CUstream handle, CUdeviceptr address) {
  char* word = find_memory(*stream_of(handle).context, address, sizeof(cuuint32_t));
  require(word != nullptr);
  return std::atomic_ref(*reinterpret_cast<cuuint32_t*>(word));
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
  for (const std::span<char> range : context.registered) {
    if (const std::size_t offset = address - reinterpret_cast<CUdeviceptr>(range.data()); offset < range.size())
      return offset + bytes <= range.size() ? range.data() + offset : nullptr;
  }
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

FAKE_CALL(cuMemAllocManaged, 6000, (CUdeviceptr * address, std::size_t bytes), (address, bytes)) {
  body_cuMemAlloc_v2(address, bytes);
}

FAKE_CALL(cuMemAllocPitch_v2, 3020, (CUdeviceptr * address, std::size_t* pitch, std::size_t width, std::size_t height),
          (address, pitch, width, height)) {
  *pitch = (width + 511) / 512 * 512;
  body_cuMemAlloc_v2(address, *pitch * height);
}

FAKE_CALL(cuDeviceTotalMem_v2, 3020, (std::size_t * bytes), (bytes)) {
  *bytes = static_cast<std::size_t>(setting("FAKE_CUDA_FREE_MIB", 16384)) << 20;
}

FAKE_CALL(cuMemHostAlloc, 2020, (CUdeviceptr * address, std::size_t bytes, unsigned flags), (address, bytes, flags)) {
  require(flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED);
  CUdeviceptr allocated = 0;
  body_cuMemAlloc_v2(&allocated, bytes);
  current_context().pinned.insert(allocated);
  std::memcpy(address, &allocated, sizeof allocated);
}

FAKE_CALL(cuMemHostRegister_v2, 6050, (void* start, std::size_t bytes), (start, bytes)) {
  forbid_unless_relaxed(current_context());
  current_context().registered.emplace_back(static_cast<char*>(start), bytes);
}

FAKE_CALL(cuMemHostGetDevicePointer_v2, 3020, (CUdeviceptr * address, void* start), (address, start)) {
  require(find_memory(current_context(), reinterpret_cast<CUdeviceptr>(start), 1) != nullptr);
  *address = reinterpret_cast<CUdeviceptr>(start);
}

FAKE_CALL(cuMemFree_v2, 3020, (CUdeviceptr address), (address)) {
  expect_idle(current_context(), "freeing memory");
  require(current_context().memory.erase(address) != 0 || free_in_order(address));
}

FAKE_CALL(cuMemGetInfo_v2, 3020, (std::size_t * free, std::size_t* total), (free, total)) {
  body_cuDeviceTotalMem_v2(total);
  *free = *total;
  for (const auto& [address, block] : current_context().memory) *free -= block.size();
}

FAKE_STREAM_CALL(cuMemcpyHtoDAsync_v2, 3020, (CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream),
                 (to, from, bytes, stream)) {
  require(find_memory(*stream_of(stream).context, to, bytes) != nullptr);
  write_in_order(stream, to, std::string(static_cast<const char*>(from), bytes));
}

// These two write only to memory that the driver allocated.
FAKE_STREAM_CALL(cuMemcpyAsync, 4000, (CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream),
                 (to, from, bytes, stream)) {
  body_cuMemcpyHtoDAsync_v2(to, from, bytes, stream);
}

FAKE_STREAM_CALL(cuMemcpyDtoHAsync_v2, 3020, (CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream),
                 (to, from, bytes, stream)) {
  body_cuMemcpyHtoDAsync_v2(to, from, bytes, stream);
}

// The real driver holds a lock for as long as this waits.
FAKE_CALL(cuMemcpyDtoH_v2, 3020, (void* to, CUdeviceptr from, std::size_t bytes), (to, from, bytes)) {
  Stream& stream = stream_of(nullptr);
  const char* source = find_memory(*stream.context, from, bytes);
  require(source != nullptr);
  const MarkerPointer before = submit(stream, {});
  Record("download").add("waits", before->reached ? 0 : 1).write();
  stream.context->engine.run_until(*before);
  std::memcpy(to, source, bytes);
}

FAKE_CALL(cuPointerGetAttributes, 7000,
          (unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address),
          (count, attributes, values, address)) {
  Context& context = current_context();
  if (find_memory(context, address, 1) == nullptr) return;
  const auto& [start, block] = *std::prev(context.memory.upper_bound(address));
  for (unsigned i = 0; i < count; ++i) {
    if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
      *static_cast<unsigned*>(values[i]) = context.pinned.contains(start) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    } else if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
      *static_cast<CUdeviceptr*>(values[i]) = start;
    } else if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) {
      *static_cast<std::size_t*>(values[i]) = reinterpret_cast<CUdeviceptr>(block.data()) + block.size() - start;
    }
  }
}

FAKE_STREAM_CALL(cuMemcpyDtoDAsync_v2, 3020, (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream handle),
                 (to, from, bytes, handle)) {
  Stream& stream = stream_of(handle);
  char* target = find_memory(*stream.context, to, bytes);
  const char* source = find_memory(*stream.context, from, bytes);
  require(target != nullptr && source != nullptr);
  submit(stream, {.on_end = [=](Time, Time) { std::memmove(target, source, bytes); }});
}

FAKE_STREAM_CALL(cuStreamWriteValue32_v2, 11070, (CUstream stream, CUdeviceptr to, cuuint32_t value, unsigned flags),
                 (stream, to, value, flags)) {
  require(flags == CU_STREAM_WRITE_VALUE_DEFAULT);
  const auto word = word_at(stream, to);
  if (Record::is_wanted()) Record("copy").add("bytes", sizeof value).write();
  submit(stream_of(stream), {.on_end = [=](Time, Time) { word.store(value); }});
}

Work wait_for_word(CUstream stream, CUdeviceptr at, cuuint32_t value, const char* record) {
  const auto word = word_at(stream, at);
  const auto waited = std::make_shared<bool>(false);
  return {.may_end = [=, id = stream_of(stream).id] {
    const bool ends = word.load() == value;
    if (ends) Record(record).add("stream", id).add("waited", *waited ? 1 : 0).write();
    *waited = true;
    return ends;
  }};
}

FAKE_STREAM_CALL(cuStreamWaitValue32_v2, 11070, (CUstream stream, CUdeviceptr at, cuuint32_t value, unsigned flags),
                 (stream, at, value, flags)) {
  require(flags == CU_STREAM_WAIT_VALUE_EQ);
  submit(stream_of(stream), wait_for_word(stream, at, value, "wait"));
}

FAKE_STREAM_CALL(cuMemsetD8Async, 3020, (CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream),
                 (to, value, bytes, stream)) {
  write_in_order(stream, to, std::string(bytes, static_cast<char>(value)));
}

}  // namespace fake
