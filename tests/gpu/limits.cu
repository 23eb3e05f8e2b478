// No way to allocate passes the memory limit. The GPU must be otherwise idle, since nvidia-smi tells what is really
// held.
#include <cuda.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "case.cuh"

constexpr size_t kMib = 1 << 20;
constexpr size_t kLimit = 2048 * kMib;
constexpr size_t kPiece = 64 * kMib;
// For streams, graphs and a pool's last chunk.
constexpr size_t kSlack = 2 * kPiece;

size_t really_used() {
  FILE* answer =
      popen("env -u LD_PRELOAD nvidia-smi --id=0 --query-gpu=memory.used --format=csv,noheader,nounits", "r");
  size_t mib = 0;
  if (answer == nullptr || fscanf(answer, "%zu", &mib) != 1) skip("nvidia-smi gives no answer");
  pclose(answer);
  return mib * kMib;
}

using TakePiece = cudaError_t (*)(cudaStream_t);

cudaError_t take_plain(cudaStream_t) {
  void* memory = nullptr;
  return cudaMalloc(&memory, kPiece);
}

cudaError_t take_pitched(cudaStream_t) {
  void* memory = nullptr;
  size_t pitch = 0;
  return cudaMallocPitch(&memory, &pitch, 4, kPiece / 512);
}

cudaError_t take_managed(cudaStream_t stream) {
  void* memory = nullptr;
  const cudaError_t status = cudaMallocManaged(&memory, kPiece);
  return status == cudaSuccess ? cudaMemsetAsync(memory, 1, kPiece, stream) : status;
}

cudaError_t take_array(cudaStream_t) {
  cudaArray_t array = nullptr;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float4>();
  return cudaMalloc3DArray(&array, &format, {250, 250, 64});
}

cudaError_t take_mipmap(cudaStream_t) {
  cudaMipmappedArray_t array = nullptr;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  return cudaMallocMipmappedArray(&array, &format, {4096, 3072, 0}, 8);
}

cudaError_t take_from_pool(cudaStream_t stream) {
  void* memory = nullptr;
  if (cudaMallocAsync(&memory, kPiece, stream) == cudaSuccess) OK(cudaFreeAsync(memory, stream));
  return cudaMallocAsync(&memory, kPiece, stream);
}

cudaError_t take_in_graph(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  void* memory = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  OK(cudaMallocAsync(&memory, kPiece, stream));
  OK(cudaMemsetAsync(memory, 1, kPiece, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph, 0));
  return cudaGraphLaunch(executable, stream);
}

cudaError_t take_virtual(cudaStream_t) {
  void* create = nullptr;
  OK(cudaGetDriverEntryPointByVersion("cuMemCreate", &create, CUDA_VERSION, cudaEnableDefault));
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemGenericAllocationHandle handle = 0;
  // The runtime's errors have the driver's numbers.
  return cudaError_t(reinterpret_cast<decltype(&cuMemCreate)>(create)(&handle, kPiece, &properties, 0));
}

// Sixteen threads take pieces until there are no more. The ways are dealt out to them.
void take_all(const std::vector<TakePiece>& ways, std::atomic<size_t>& bytes) {
  std::vector<std::thread> threads;
  for (size_t each = 0; each < 16; ++each) {
    threads.emplace_back([&, take_piece = ways[each % ways.size()]] {
      cudaStream_t stream = new_stream();
      cudaError_t status = cudaSuccess;
      while (bytes <= kLimit && (status = take_piece(stream)) == cudaSuccess) bytes += kPiece;
      REQUIRE(status == cudaErrorMemoryAllocation);
    });
  }
  for (std::thread& thread : threads) thread.join();
  OK(cudaDeviceSynchronize());
}

void exhaust(TakePiece take_piece) {
  setenv("ELASTIC_MEMORY_LIMIT", "2GiB", 1);
  OK(cudaFree(nullptr));
  const size_t before = really_used();
  std::atomic<size_t> bytes = 0;
  take_all({take_piece}, bytes);
  REQUIRE(bytes <= kLimit && bytes >= kLimit / 2);
  REQUIRE(really_used() <= before + kLimit + kSlack);
}

CASE(plain) { exhaust(take_plain); }
CASE(pitched) { exhaust(take_pitched); }
CASE(managed) { exhaust(take_managed); }
CASE(arrays) { exhaust(take_array); }
CASE(mipmaps) { exhaust(take_mipmap); }
CASE(pool) { exhaust(take_from_pool); }
CASE(graphs) { exhaust(take_in_graph); }
CASE(virtual_memory) { exhaust(take_virtual); }

CASE(job_of_four_processes) {
  constexpr int kProcesses = 4;
  setenv("ELASTIC_MEMORY_LIMIT", "2GiB", 1);
  setenv("ELASTIC_JOB", std::to_string(getpid()).c_str(), 1);
  struct Shared {
    std::atomic<size_t> bytes;
    std::atomic<int> arrivals;
  };
  auto& shared =
      *static_cast<Shared*>(mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  int meetings = 0;
  const auto meet = [&] {
    ++shared.arrivals, ++meetings;
    for (int naps = 0; shared.arrivals < meetings * (kProcesses + 1); usleep(1000)) REQUIRE(++naps < 20000);
  };
  for (int each = 0; each < kProcesses; ++each) {
    if (fork() != 0) continue;
    OK(cudaFree(nullptr));
    meet(), meet();
    take_all(
        {take_plain, take_pitched, take_managed, take_array, take_mipmap, take_from_pool, take_in_graph, take_virtual},
        shared.bytes);
    meet(), meet();
    exit(0);
  }
  meet();
  const size_t before = really_used();
  meet(), meet();
  REQUIRE(shared.bytes <= kLimit && shared.bytes >= kLimit / 2);
  REQUIRE(really_used() <= before + kLimit + kProcesses * kSlack);
  meet();
  for (int status = 0; wait(&status) > 0;) REQUIRE(status == 0);
}

CASE(queries_and_reset) {
  setenv("ELASTIC_MEMORY_LIMIT", "2GiB", 1);
  cudaDeviceProp properties{};
  OK(cudaGetDeviceProperties(&properties, 0));
  REQUIRE(properties.totalGlobalMem == kLimit);
  for (int round = 0; round < 2; ++round) {
    size_t free = 0;
    size_t total = 0;
    void* memory = nullptr;
    OK(cudaMemGetInfo(&free, &total));
    REQUIRE(free == kLimit && total == kLimit);
    OK(cudaMalloc(&memory, free));
    REQUIRE(cudaMalloc(&memory, kMib) == cudaErrorMemoryAllocation);
    OK(cudaDeviceReset());
  }
}
