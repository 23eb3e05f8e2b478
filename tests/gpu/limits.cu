// No way to allocate passes the memory limit. The GPU must be otherwise idle, since nvidia-smi tells what is really
// held.
#include <atomic>
#include <functional>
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

// Sixteen threads take pieces until there are no more.
void exhaust(const std::function<cudaError_t(cudaStream_t)>& take_piece) {
  setenv("ELASTIC_MEMORY_LIMIT", "2GiB", 1);
  OK(cudaFree(nullptr));
  const size_t before = really_used();
  std::atomic<size_t> bytes = 0;
  std::vector<std::thread> threads;
  for (int each = 0; each < 16; ++each) {
    threads.emplace_back([&] {
      cudaStream_t stream = new_stream();
      cudaError_t status = cudaSuccess;
      while (bytes <= kLimit && (status = take_piece(stream)) == cudaSuccess) bytes += kPiece;
      REQUIRE(status == cudaErrorMemoryAllocation);
    });
  }
  for (std::thread& thread : threads) thread.join();
  OK(cudaDeviceSynchronize());
  REQUIRE(bytes <= kLimit && bytes >= kLimit / 2);
  REQUIRE(really_used() <= before + kLimit + kSlack);
}

CASE(plain) {
  exhaust([](cudaStream_t) {
    void* memory = nullptr;
    return cudaMalloc(&memory, kPiece);
  });
}

CASE(pitched) {
  exhaust([](cudaStream_t) {
    void* memory = nullptr;
    size_t pitch = 0;
    return cudaMallocPitch(&memory, &pitch, 4, kPiece / 512);
  });
}

CASE(managed) {
  exhaust([](cudaStream_t stream) {
    void* memory = nullptr;
    const cudaError_t status = cudaMallocManaged(&memory, kPiece);
    return status == cudaSuccess ? cudaMemsetAsync(memory, 1, kPiece, stream) : status;
  });
}

CASE(arrays) {
  exhaust([](cudaStream_t) {
    cudaArray_t array = nullptr;
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float4>();
    return cudaMalloc3DArray(&array, &format, {250, 250, 64});
  });
}

CASE(mipmaps) {
  exhaust([](cudaStream_t) {
    cudaMipmappedArray_t array = nullptr;
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    return cudaMallocMipmappedArray(&array, &format, {4096, 3072, 0}, 8);
  });
}

CASE(pool) {
  exhaust([](cudaStream_t stream) {
    void* memory = nullptr;
    if (cudaMallocAsync(&memory, kPiece, stream) == cudaSuccess) OK(cudaFreeAsync(memory, stream));
    return cudaMallocAsync(&memory, kPiece, stream);
  });
}

CASE(graphs) {
  exhaust([](cudaStream_t stream) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    void* memory = nullptr;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    OK(cudaMallocAsync(&memory, kPiece, stream));
    OK(cudaMemsetAsync(memory, 1, kPiece, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    return cudaGraphLaunch(executable, stream);
  });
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
