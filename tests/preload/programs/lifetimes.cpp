// Scenarios in which things end: modules, contexts, streams, threads and the process.

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <vector>

#include "tests/preload/programs/program.h"

extern "C" CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device);

namespace program {
namespace {

using namespace std::chrono_literals;

constexpr int kRounds = 4;

const char* kernel_of_round(int round) { return round % 2 == 0 ? "plain" : "other"; }

unsigned long long free_device_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cuMemGetInfo(&free, &total));
  return free;
}

unsigned long long heap_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

bool has_loaded_the_compiler() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("libnvJitLink") != std::string::npos) return true;
  }
  return false;
}

}  // namespace

/// Each round's kernel gets the handle that another had in the round before.
SCENARIO(reuse) {
  const std::string end = option("end");
  for (int round = 0; round < kRounds; ++round) {
    CUcontext context = nullptr;
    if (end == "destroy") {
      check(cuCtxCreate_v2(&context, 0, 0));
    } else {
      open_device();
    }
    const Code code;
    const Launch launch(code, kernel_of_round(round));
    launch.run(create_stream());
    launch.run(nullptr);
    check(cuCtxSynchronize());
    print_fact("handle_" + std::to_string(round), reinterpret_cast<std::uintptr_t>(launch.function));
    if (end == "unload") code.unload();
    if (end == "reset") check(cuDevicePrimaryCtxReset(0));
    if (end == "release") check(cuDevicePrimaryCtxRelease(0));
    if (end == "destroy") check(cuCtxDestroy(context));
  }
}

/// After a reset, a listing of the module gives the first function's handle to another, which is then launched.
SCENARIO(relisted) {
  open_device();
  const Code code;
  CUfunction before = code.function("plain", "function_of_kernel");
  Launch launch(code, "arithmetic");
  check(cuDevicePrimaryCtxReset(0));
  open_device();
  launch.function = code.function("arithmetic", "listed_in_module");
  print_fact("is_reused", launch.function == before ? 1 : 0);
  launch.run(nullptr);
  check(cuCtxSynchronize());
}

/// One library's kernel runs on both devices, and outlives a reset of one.
SCENARIO(devices) {
  open_device();
  const Launch launch(Code(), "plain");
  for (int round = 0; round < kRounds; ++round) {
    open_device(round % 2);
    launch.run(nullptr);
    check(cuCtxSynchronize());
    if (round == 1) check(cuDevicePrimaryCtxReset(0));
  }
}

SCENARIO(threads) {
  CUcontext context = open_device();
  const Code code;
  CUstream common = create_stream();
  std::vector<std::jthread> threads(16);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      check(cuCtxSetCurrent(context));
      for (int round = 0; round < 30; ++round) {
        const Launch launch(code, round % 3 == 2 ? "returns_early" : kernel_of_round(round));
        launch.run(common);
        launch.run(CU_STREAM_PER_THREAD);
      }
    });
  }
  threads.clear();
  check(cuCtxSynchronize());
}

/// Streams are destroyed with their work still queued.
SCENARIO(streams) {
  open_device();
  const Launch launch(Code(), "plain");
  for (int made = 1; made <= number_option("count", 3000) || !is_told_to_stop(); ++made) {
    CUstream stream = create_stream();
    launch.run(stream);
    check(cuStreamDestroy(stream));
    if (made % 50 != 0) continue;
    std::this_thread::sleep_for(1ms);
    check(cuCtxSynchronize());
  }
  check(cuCtxSynchronize());
}

/// The library remembers the streams of the last second, so with a pause after each phase it holds little more than
/// one phase's, however fast the machine is.
SCENARIO(churn) {
  constexpr int kPhases = 5;
  constexpr int kStreamsPerPhase = 20'000;
  constexpr int kLaunchesPerStream = 10;
  open_device();
  const Launch launch(Code(), "plain");
  for (int phase = 1; phase <= kPhases; ++phase) {
    for (int streams = 0; streams < kStreamsPerPhase; ++streams) {
      CUstream stream = create_stream();
      for (int i = 0; i < kLaunchesPerStream; ++i) check(launch.run_quietly(stream, 0));
      check(cuStreamSynchronize(stream));
      check(cuStreamDestroy(stream));
    }
    print_fact("heap_" + std::to_string(phase), heap_bytes());
    print_fact("device_" + std::to_string(phase), free_device_bytes());
    if (phase < kPhases) std::this_thread::sleep_for(1100ms);
  }
}

SCENARIO(forks) {
  open_device();
  const Launch launch(Code(), "plain");
  CUstream stream = create_stream();
  launch.run(stream);
  launch.run(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    if (option("child") == "exec") execlp("sh", "sh", "-c", "exit 7", nullptr);
    std::exit(launch.run_quietly(stream, 0) == CUDA_ERROR_NOT_INITIALIZED ? 7 : 8);
  }
  int status = 0;
  waitpid(child, &status, 0);
  print_fact("child_status", WIFEXITED(status) ? WEXITSTATUS(status) : 128);
  print_fact("pid", getpid());
  launch.run(stream);
  check(cuCtxSynchronize());
}

/// One thread's first launch starts the compiler, and another ends the process as soon as that is loaded.
SCENARIO(ends_while_compiling) {
  CUcontext context = open_device();
  static const auto* const launch = new Launch(Code(), "plain");
  const auto start = [context] {
    check(cuCtxSetCurrent(context));
    launch->run_quietly(nullptr, 0);
    while (true) pause();
  };
  const auto end = [] {
    while (!has_loaded_the_compiler()) std::this_thread::sleep_for(100us);
    std::this_thread::sleep_for(std::chrono::milliseconds(number_option("after_ms", 0)));
    if (option("by") == "exec") execlp("sh", "sh", "-c", "exit 0", nullptr);
    if (option("by") == "exit") std::exit(0);
  };
  if (option("from") == "main") {
    std::thread(start).detach();
    end();
  } else {
    std::thread(end).detach();
    start();
  }
}

SCENARIO(launches_at_exit) {
  static const Launch* launch = nullptr;
  std::atexit([] {
    launch->run(nullptr);
    cuCtxSynchronize();
  });
  open_device();
  launch = new Launch(Code(), "plain");
  launch->run(nullptr);
}

}  // namespace program
