#include "commands/doctor/workload.h"

#include <algorithm>
#include <future>
#include <span>
#include <sstream>
#include <stdexcept>

#include "commands/doctor/driver_calls.h"
#include "commands/doctor/self_test_ptx.h"
#include "support/text.h"

namespace elastic::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr unsigned kBlockThreads = 256;
constexpr int kBatch = 4;
constexpr std::size_t kPieceBytes = std::size_t{1} << 20;

/// The process is about to end when this does, so nothing is given back.
class Workload {
 public:
  explicit Workload(const DriverCalls& cuda) : cuda_(cuda) {
    CUdevice device = 0;
    cuda_.check(cuda_.cuInit(0), "starting CUDA");
    cuda_.check(cuda_.cuDeviceGet(&device, 0), "opening the GPU");
    cuda_.check(cuda_.cuDevicePrimaryCtxRetain(&context_, device), "making a context");
    cuda_.check(cuda_.cuCtxSetCurrent(context_), "entering the context");
    cuda_.check(cuda_.cuModuleLoadData(&module_, kSelfTestPtx), "loading the kernels");
    const unsigned sms = cuda_.attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    // On an H100 their launches take about 0.6 and 0.3 ms.
    lanes_ = {make_lane("arithmetic_self_test", 128 * sms, 4, 1), make_lane("bandwidth_self_test", 512 * sms, 16, 3)};
    cuda_.check(cuda_.cuCtxSynchronize(), "filling the arrays");
  }

  WorkloadResult run(Clock::duration warm_up) {
    WorkloadResult result;
    auto other = std::async(std::launch::async, [&] { return speed_of(lanes_[0], warm_up, 200ms); });
    result.together[1] = speed_of(lanes_[1], warm_up, 200ms);
    result.together[0] = other.get();
    result.checksum = checksum();
    // Last, so that the planner spends none of its budget on it.
    result.alone = {speed_of(lanes_[0], 20ms, 50ms), speed_of(lanes_[1], 20ms, 50ms)};
    return result;
  }

 private:
  /// A stream, and the kernel that it launches again and again.
  struct Lane {
    CUfunction function = nullptr;
    unsigned blocks = 0;
    std::size_t array_bytes = 0;
    std::array<CUdeviceptr, 3> arrays{};  ///< The output comes first.
    CUstream stream = nullptr;
    std::array<CUevent, 2> batch_done{};
  };

  Lane make_lane(const char* kernel, unsigned blocks, std::size_t thread_bytes, std::size_t arrays) const {
    Lane lane{.blocks = blocks, .array_bytes = thread_bytes * kBlockThreads * blocks};
    cuda_.check(cuda_.cuModuleGetFunction(&lane.function, module_, kernel), "finding a kernel");
    cuda_.check(cuda_.cuStreamCreate(&lane.stream, CU_STREAM_NON_BLOCKING), "making a stream");
    for (CUevent& event : lane.batch_done)
      cuda_.check(cuda_.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "making an event");
    for (CUdeviceptr& array : std::span(lane.arrays).first(arrays)) {
      cuda_.check(cuda_.cuMemAlloc(&array, lane.array_bytes), "allocating device memory");
      cuda_.check(cuda_.cuMemsetD8Async(array, 0x35, lane.array_bytes, lane.stream), "filling an array");
    }
    return lane;
  }

  void launch(Lane& lane) const {
    std::array<void*, 3> arguments = {&lane.arrays[0], &lane.arrays[1], &lane.arrays[2]};
    cuda_.check(cuda_.cuLaunchKernel(lane.function, lane.blocks, 1, 1, kBlockThreads, 1, 1, 0, lane.stream,
                                     arguments.data(), nullptr),
                "launching a kernel");
  }

  /// Two batches stay queued, so the stream never runs dry.
  double speed_of(Lane& lane, Clock::duration warm_up, Clock::duration measured) const {
    cuda_.check(cuda_.cuCtxSetCurrent(context_), "entering the context");
    std::size_t batches = 0;
    const auto run_for = [&](Clock::duration span) {
      const Clock::time_point start = Clock::now();
      const std::size_t first = batches;
      do {
        for (int each = 0; each < kBatch; ++each) launch(lane);
        cuda_.check(cuda_.cuEventRecord(lane.batch_done.at(batches % 2), lane.stream), "recording an event");
        cuda_.check(cuda_.cuEventSynchronize(lane.batch_done.at(++batches % 2)), "running a kernel");
      } while (Clock::now() - start < span);
      return static_cast<double>((batches - first) * kBatch) /
             std::chrono::duration<double>(Clock::now() - start).count();
    };
    run_for(warm_up);
    const double speed = run_for(measured);
    // The checksum then vouches for the last launch, not for a native one from the start.
    cuda_.check(cuda_.cuMemsetD8Async(lane.arrays[0], 0, lane.array_bytes, lane.stream), "clearing the output");
    launch(lane);
    cuda_.check(cuda_.cuStreamSynchronize(lane.stream), "running a kernel");
    return speed;
  }

  std::uint64_t checksum() const {
    void* piece = nullptr;
    cuda_.check(cuda_.cuMemHostAlloc(&piece, kPieceBytes, 0), "allocating host memory");
    std::uint64_t hash = 0;
    for (const Lane& lane : lanes_) {
      for (std::size_t offset = 0; offset < lane.array_bytes; offset += kPieceBytes) {
        const std::size_t bytes = std::min(kPieceBytes, lane.array_bytes - offset);
        cuda_.check(cuda_.cuMemcpyDtoHAsync(piece, lane.arrays[0] + offset, bytes, lane.stream), "reading the output");
        cuda_.check(cuda_.cuStreamSynchronize(lane.stream), "reading the output");
        for (const std::uint64_t word : std::span(static_cast<const std::uint64_t*>(piece), bytes / sizeof hash)) {
          hash = (hash ^ word) * 0x100000001b3;
        }
      }
    }
    return hash;
  }

  const DriverCalls& cuda_;
  CUcontext context_ = nullptr;
  CUmodule module_ = nullptr;
  std::array<Lane, 2> lanes_;
};

}  // namespace

std::string WorkloadResult::text() const {
  return concat("alone ", alone[0], ' ', alone[1], " together ", together[0], ' ', together[1], " checksum ", checksum,
                '\n');
}

std::optional<WorkloadResult> WorkloadResult::from_text(const std::string& text) {
  WorkloadResult result;
  std::string label;
  std::istringstream words(text);
  words >> label >> result.alone[0] >> result.alone[1] >> label >> result.together[0] >> result.together[1] >> label >>
      result.checksum;
  return words ? std::optional(result) : std::nullopt;
}

WorkloadResult run_workload(std::chrono::milliseconds warm_up) {
  const auto cuda = DriverCalls::load();
  if (!cuda) throw std::runtime_error(cuda.error().message);
  return Workload(*cuda).run(warm_up);
}

}  // namespace elastic::cli
