#include "launch/copies.h"

#include <array>
#include <optional>

#include "driver/api.h"

namespace elastic::launch {
namespace {

/// Empty unless the whole range lies in one allocation of device or pinned memory. Any other copy stays whole: it may
/// be invalid, and must then fail before a byte has moved.
std::optional<CUmemorytype> memory_at(CUdeviceptr address, std::size_t bytes) {
  unsigned type = 0;
  unsigned is_managed = 0;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  std::array attributes = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                           CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, attributes.size()> values = {&type, &is_managed, &start, &size};
  const CUresult status =
      driver::api().cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address);
  if (status != CUDA_SUCCESS || is_managed != 0 || address - start >= size || bytes > size - (address - start)) {
    return std::nullopt;
  }
  return static_cast<CUmemorytype>(type);
}

/// Returns whether another stream has lately used the engine. Threads that race here lose only a sighting.
bool is_shared(registry::CopyEngine& engine, std::uint64_t stream) {
  const registry::Clock::time_point now = registry::coarse_now();
  if (engine.last_stream.exchange(stream) != stream) engine.last_use_by_another = engine.last_use.load();
  engine.last_use = now;
  return now - engine.last_use_by_another.load() < registry::kAloneAfter;
}

}  // namespace

std::size_t Copies::piece_of(const Copy& copy) {
  if (piece_bytes_ == 0) return copy.bytes;
  // Not look_up: a stream that only copies is no rival, and outranks nobody.
  unsigned long long stream = 0;
  if (registry_.is_capturing(copy.stream) || driver::api().cuStreamGetId(copy.stream, &stream) != CUDA_SUCCESS) {
    return copy.bytes;
  }
  const std::shared_ptr<registry::Context> context = registry_.current_context();
  if (!context) return copy.bytes;
  const std::optional<CUmemorytype> to = memory_at(copy.to, copy.bytes);
  const std::optional<CUmemorytype> from = memory_at(copy.from, copy.bytes);
  const bool uploads = to == CU_MEMORYTYPE_DEVICE;
  if (uploads == (from == CU_MEMORYTYPE_DEVICE)) return copy.bytes;
  const bool has_company = is_shared(uploads ? context->uploads : context->downloads, stream);
  const bool is_pinned = (uploads ? from : to) == CU_MEMORYTYPE_HOST;
  return has_company && is_pinned && copy.bytes >= 2 * piece_bytes_ ? piece_bytes_ : copy.bytes;
}

}  // namespace elastic::launch
