// Programs that meet a limit on memory or time.

#include <atomic>
#include <cstdio>
#include <map>
#include <sstream>
#include <thread>
#include <vector>

#include "tests/preload/programs/program.h"

namespace program {
namespace {

constexpr std::size_t kMib = 1 << 20;

using Release = std::function<void()>;
/// Sets how to give the memory back.
using Way = CUresult (*)(std::size_t bytes, CUstream stream, Release& release);

CUDA_ARRAY3D_DESCRIPTOR rows_of(std::size_t bytes) { return {1024, bytes / 4096, 0, CU_AD_FORMAT_FLOAT, 1}; }

CUresult by_address(CUresult status, CUdeviceptr& address, Release& release) {
  release = [address] { check(cuMemFree(address)); };
  return status;
}

/// The allocation outlives the pool.
CUresult by_new_pool(const CUmemPoolProps& given, std::size_t bytes, CUstream stream, Release& release) {
  CUmemoryPool pool = nullptr;
  CUdeviceptr address = 0;
  check(cuMemPoolCreate(&pool, &given));
  const CUresult status = cuMemAllocFromPoolAsync(&address, bytes, pool, stream);
  check(cuMemPoolDestroy(pool));
  return by_address(status, address, release);
}

CUresult by_graph(std::size_t bytes, CUstream stream, int allocations, bool frees, Release& release) {
  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  CUgraphExec executable = nullptr;
  CUDA_MEM_ALLOC_NODE_PARAMS given{.bytesize = bytes};  // NOLINT(bugprone-invalid-enum-default-initialization)
  check(cuGraphCreate(&graph, 0));
  for (int each = 0; each < allocations; ++each) {
    check(cuGraphAddMemAllocNode(&node, graph, std::vector{node}.data(), each == 0 ? 0 : 1, &given));
    if (frees) check(cuGraphAddMemFreeNode(&node, graph, std::vector{node}.data(), 1, given.dptr));
  }
  check(cuGraphInstantiateWithFlags(&executable, graph, 0));
  release = [=] { check(frees ? CUDA_SUCCESS : cuMemFreeAsync(given.dptr, stream)); };
  return cuGraphLaunch(executable, stream);
}

/// Its handle is released at once, as many allocators do.
CUresult by_mapping(std::size_t bytes, bool retains, Release& release) {
  CUmemAllocationProp given{
      .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};  // NOLINT(bugprone-invalid-enum-default-initialization)
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr address = 0;
  if (const CUresult status = cuMemCreate(&handle, bytes, &given, 0)) return status;
  check(cuMemAddressReserve(&address, bytes, 0, 0, 0));
  check(cuMemMap(address, bytes, 0, handle, 0));
  check(cuMemRelease(handle));
  release = [=] { check(retains ? cuMemRelease(handle) : cuMemUnmap(address, bytes)); };
  if (retains) check(cuMemRetainAllocationHandle(&handle, reinterpret_cast<void*>(address + 1)));
  return retains ? cuMemUnmap(address, bytes) : CUDA_SUCCESS;
}

const std::map<std::string, Way> kWays = {
    {"plain",
     [](std::size_t bytes, CUstream, Release& release) {
       CUdeviceptr address = 0;
       return by_address(cuMemAlloc(&address, bytes), address, release);
     }},
    {"managed",
     [](std::size_t bytes, CUstream, Release& release) {
       CUdeviceptr address = 0;
       return by_address(cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL), address, release);
     }},
    {"pitched",
     [](std::size_t bytes, CUstream, Release& release) {
       CUdeviceptr address = 0;
       std::size_t pitch = 0;
       return by_address(cuMemAllocPitch(&address, &pitch, 4, bytes / 512, 4), address, release);
     }},
    {"array",
     [](std::size_t bytes, CUstream, Release& release) {
       CUarray array = nullptr;
       const CUDA_ARRAY_DESCRIPTOR given{1024, bytes / 4096, CU_AD_FORMAT_HALF, 2};
       const CUresult status = cuArrayCreate(&array, &given);
       release = [array] { check(cuArrayDestroy(array)); };
       return status;
     }},
    {"volume",
     [](std::size_t bytes, CUstream, Release& release) {
       CUarray array = nullptr;
       CUDA_ARRAY3D_DESCRIPTOR given = rows_of(bytes / 4);
       given.Depth = 4;
       const CUresult status = cuArray3DCreate(&array, &given);
       release = [array] { check(cuArrayDestroy(array)); };
       return status;
     }},
    {"mipmap",
     [](std::size_t bytes, CUstream, Release& release) {
       CUmipmappedArray array = nullptr;
       const CUDA_ARRAY3D_DESCRIPTOR given = rows_of(bytes / 4 * 3);
       const CUresult status = cuMipmappedArrayCreate(&array, &given, 5);
       release = [array] { check(cuMipmappedArrayDestroy(array)); };
       return status;
     }},
    {"ordered",
     [](std::size_t bytes, CUstream stream, Release& release) {
       CUdeviceptr address = 0;
       const CUresult status = cuMemAllocAsync(&address, bytes, stream);
       release = [=] { check(cuMemFreeAsync(address, stream)); };
       return status;
     }},
    {"pool",
     [](std::size_t bytes, CUstream stream, Release& release) {
       const CUmemPoolProps given{
           .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};  // NOLINT(bugprone-invalid-enum-default-initialization)
       return by_new_pool(given, bytes, stream, release);
     }},
    {"managed_pool",
     [](std::size_t bytes, CUstream stream, Release& release) {
       CUmemPoolProps given{};  // NOLINT(bugprone-invalid-enum-default-initialization)
       // Headers before CUDA 13 have no name for it.
       given.allocType = static_cast<CUmemAllocationType>(2);
       return by_new_pool(given, bytes, stream, release);
     }},
    {"second_gpus_pool",
     [](std::size_t bytes, CUstream stream, Release& release) {
       CUmemoryPool pool = nullptr;
       CUdeviceptr address = 0;
       check(cuDeviceGetMemPool(&pool, 1));
       const CUresult status = cuMemAllocFromPoolAsync(&address, bytes, pool, stream);
       return by_address(status, address, release);
     }},
    {"graph",
     [](std::size_t bytes, CUstream stream, Release& release) { return by_graph(bytes, stream, 1, false, release); }},
    {"scratch",
     [](std::size_t bytes, CUstream stream, Release& release) { return by_graph(bytes, stream, 3, true, release); }},
    {"mapped", [](std::size_t bytes, CUstream, Release& release) { return by_mapping(bytes, false, release); }},
    {"retained", [](std::size_t bytes, CUstream, Release& release) { return by_mapping(bytes, true, release); }},
};

void wait_until_told() {
  std::fflush(stdout);
  while (!option("stays").empty() && !is_told_to_stop()) {
  }
}

void print_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  std::size_t of_device = 0;
  check(cuMemGetInfo(&free, &total));
  check(cuDeviceTotalMem(&of_device, 0));
  std::printf("{\"free\": %zu, \"total\": %zu, \"of_device\": %zu}\n", free / kMib, total / kMib, of_device / kMib);
}

}  // namespace

/// Each of `steps` is WAY:MIB, or one of the words below.
SCENARIO(allocate) {
  open_device();
  CUstream stream = create_stream();
  std::vector<Release> releases;
  std::istringstream steps(option("steps"));
  for (std::string step; std::getline(steps, step, ',');) {
    if (const std::size_t colon = step.find(':'); colon != std::string::npos) {
      Release release;
      const CUresult status =
          kWays.at(step.substr(0, colon))(std::stoul(step.substr(colon + 1)) * kMib, stream, release);
      print_fact("allocation", status);
      if (status == CUDA_SUCCESS) releases.push_back(release);
    } else if (step == "free") {
      releases.back()();
      releases.pop_back();
    } else if (step == "reset") {
      check(cuDevicePrimaryCtxReset(0));
      open_device();
      stream = create_stream();
    } else if (step == "stream") {
      stream = create_stream();
    } else if (step == "busy") {
      check(Launch(Code(), "batch").run_quietly(stream, 1));
    } else if (step == "wait") {
      check(cuStreamSynchronize(stream));
    } else {
      print_memory();
    }
  }
  wait_until_told();
}

/// Each thread takes pieces of 32 MiB in every way that keeps them, and gives some back, until none is left.
/// With one `way`, they start behind a kernel.
SCENARIO(exhaust) {
  CUcontext context = open_device();
  const std::string only_way = option("way");
  if (!only_way.empty()) check(Launch(Code(), "batch").run_quietly(create_stream(), 1));
  std::atomic<unsigned> pieces = 0;
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < number_option("threads", 1); ++thread) {
    threads.emplace_back([&, thread] {
      check(cuCtxSetCurrent(context));
      CUstream stream = create_stream();
      const std::array ways = {"plain", "array", "ordered", "pool", "graph", "mapped", "retained", "volume"};
      for (int round = 0;; ++round) {
        Release release;
        const std::string way = only_way.empty() ? ways[(thread + round) % ways.size()] : only_way;
        if (kWays.at(way)(32 * kMib, stream, release) != CUDA_SUCCESS) break;
        round % 3 == 1 ? release() : void(++pieces);
      }
    });
  }
  threads.clear();
  print_fact("pieces", pieces);
  wait_until_told();
}

/// Queues `launches` as fast as it may, in turn over `streams`, and waits without moving the clock.
SCENARIO(keep_busy) {
  open_device();
  const Code code;
  const Launch launch(code, "batch");
  std::vector<CUstream> streams(number_option("streams", 1));
  for (CUstream& stream : streams) stream = create_stream();
  CUgraphExec executable = nullptr;
  if (!option("graph").empty()) {
    CUgraph graph = nullptr;
    check(cuStreamBeginCapture(streams[0], CU_STREAM_CAPTURE_MODE_GLOBAL));
    check(launch.run_quietly(streams[0], 1));
    check(cuStreamEndCapture(streams[0], &graph));
    check(cuGraphInstantiateWithFlags(&executable, graph, 0));
  }
  for (int each = 0; each < number_option("launches", 1); ++each) {
    CUstream stream = streams[each % streams.size()];
    check(executable != nullptr ? cuGraphLaunch(executable, stream) : launch.run_quietly(stream, each));
  }
  for (CUstream stream : streams) {
    while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

/// Two streams, each with a thread of its own.
SCENARIO(keep_two_busy) {
  CUcontext context = open_device();
  const Code code;
  std::atomic<bool> stops = false;
  const auto feed = [&](const char* kernel) {
    check(cuCtxSetCurrent(context));
    const Launch launch(code, kernel);
    CUstream stream = create_stream();
    while (!stops) {
      for (int each = 0; each < 8; ++each) check(launch.run_quietly(stream, 1));
      while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY) std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  };
  const std::jthread first(feed, "arithmetic");
  const std::jthread second(feed, "bandwidth");
  while (!is_told_to_stop()) {
  }
  stops = true;
}

/// Short launches go on in a second stream while one long kernel runs.
SCENARIO(launch_beside_a_long_kernel) {
  open_device();
  const Code code;
  Launch brief(code, "plain");
  brief.grid = {1};
  CUstream first = create_stream();
  CUstream second = create_stream();
  check(Launch(code, "batch").run_quietly(first, 1));
  while (cuStreamQuery(first) == CUDA_ERROR_NOT_READY) {
    check(brief.run_quietly(second, 1));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

/// In each round one stream is held up, as by a copy, while another runs. Then the GPU is idle.
SCENARIO(launch_beside_a_held_stream) {
  open_device();
  const Code code;
  const Launch plain(code, "plain");
  const std::array streams = {create_stream(), create_stream(), create_stream()};
  CUdeviceptr word = 0;
  check(cuMemAlloc(&word, sizeof(cuuint32_t)));
  for (cuuint32_t round = 1; round <= 10; ++round) {
    check(cuStreamWaitValue32(streams[0], word, round, CU_STREAM_WAIT_VALUE_EQ));
    for (CUstream stream : {streams[0], streams[1]}) check(plain.run_quietly(stream, 1));
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    check(cuStreamWriteValue32(streams[2], word, round, 0));
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

/// In each round, a kernel waits for one that is launched after `launches` more of its own stream.
SCENARIO(wait_in_rounds) {
  open_device();
  const Code code;
  Launch waits(code, "waits");
  Launch signals(code, "signals");
  waits.grid = signals.grid = {1};
  const Launch plain(code, "plain");
  CUstream first = create_stream();
  CUstream second = create_stream();
  for (int round = 0; round < number_option("rounds", 1); ++round) {
    waits.run(first);
    for (int left = number_option("launches", 1); left > 0; --left) plain.run(first);
    signals.run(second);
    check(cuCtxSynchronize());
    std::this_thread::sleep_for(std::chrono::milliseconds(round < 3 ? 50 : 0));
  }
}

}  // namespace program
