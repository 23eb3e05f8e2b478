#include "launch/mechanisms/copies.h"

#include <array>
#include <optional>

#include "driver/api.h"

namespace elastic::launch {
namespace {

// The driver sends these with the stream's commands, past the engine.
constexpr std::size_t kLargestInlineUpload = std::size_t{24} << 10;
constexpr std::size_t kMostPieces = 64;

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

/// 0 if it cannot be had. The context is current.
CUdeviceptr word_in(registry::Context& context) {
  CUdeviceptr word = context.word_between_pieces;
  if (word != 0) return word;
  const driver::RelaxedCapture relaxed;
  return driver::api().cuMemAlloc(&word, sizeof(std::uint32_t)) == CUDA_SUCCESS ? context.word_between_pieces = word
                                                                                : 0;
}

}  // namespace

void Pieces::make_way(CUstream stream) const { driver::api().cuStreamWriteValue32(stream, word, 0, 0); }

void Copies::wait_before_blocking_copy(CUstream stream) {
  // Not look_up: a stream that only copies is no rival.
  const std::shared_ptr<registry::Context> context = registry_.current_context();
  if (!context || !context->watched || registry_.waiting_work().may_wait() || registry_.is_capturing(stream)) return;
  const driver::RelaxedCapture relaxed;
  // If this fails, so does the copy.
  driver::api().cuStreamSynchronize(stream);
}

Pieces Copies::pieces_of(const Copy& copy) {
  const Pieces whole{copy.bytes};
  if (piece_bytes_ == 0) return whole;
  const registry::Clock::time_point now = registry::coarse_now();
  const bool is_large = copy.bytes >= 2 * piece_bytes_;
  if ((!is_large && !divisible_.has_any(now)) || registry_.is_capturing(copy.stream)) return whole;
  // Not look_up: a stream that only copies is no rival, and outranks nobody.
  unsigned long long stream = 0;
  if (driver::api().cuStreamGetId(copy.stream, &stream) != CUDA_SUCCESS ||
      (!is_large && !divisible_.has_other_than(stream, now)))
    return whole;

  CUcontext owner = nullptr;
  const std::shared_ptr<registry::Context> context = registry_.current_context();
  if (!context || driver::api().cuStreamGetCtx(copy.stream, &owner) != CUDA_SUCCESS || owner != context->handle)
    return whole;
  const std::optional<CUmemorytype> to = memory_at(copy.to, copy.bytes);
  const std::optional<CUmemorytype> from = memory_at(copy.from, copy.bytes);
  const bool uploads = to == CU_MEMORYTYPE_DEVICE;
  if (uploads == (from == CU_MEMORYTYPE_DEVICE) || (uploads && copy.bytes <= kLargestInlineUpload)) return whole;
  registry::CopyEngine& engine = uploads ? context->uploads : context->downloads;
  (is_large ? engine.large : engine.small).note(stream, now);
  if (!is_large || (uploads ? from : to) != CU_MEMORYTYPE_HOST) return whole;
  divisible_.note(stream, now);
  // Two large copies that took turns would both end late, and so would the work behind the first.
  if (!engine.small.has_other_than(stream, now) || engine.large.has_other_than(stream, now)) return whole;
  // Pieces fill the driver's queue, and the call then waits for the work ahead of them.
  if (registry_.waiting_work().may_wait() || !preparer_.request_vetting() || !registry_.waiting_work().nothing_waits())
    return whole;
  const CUdeviceptr word = word_in(*context);
  const std::size_t pieces_in_one = (copy.bytes / piece_bytes_ + kMostPieces - 1) / kMostPieces;
  return word == 0 ? whole : Pieces{pieces_in_one * piece_bytes_, word};
}

}  // namespace elastic::launch
