// Scenarios about what a program counts on: places in the queue, room on an SM, memory, and its own settings.

#include <dlfcn.h>
#include <malloc.h>

#include <cstdlib>

#include "tests/preload/programs/arguments.h"
#include "tests/preload/programs/busy_stream.h"
#include "tests/preload/programs/program.h"
#include "tests/support/fake_driver/control.h"

namespace program {
namespace {

Launch one_block_of(const Code& code, const std::string& kernel) {
  Launch launch(code, kernel);
  launch.grid = {1};
  launch.shared_bytes = 0;
  return launch;
}

void compete_until_told(BusyStream& first, BusyStream& second) {
  do {
    first.top_up();
    second.top_up();
    check(fakePassTime(200));
  } while (!is_told_to_stop());
}

void set_attribute(CUstream stream, CUstreamAttrID id, const CUstreamAttrValue& value) {
  check(cuStreamSetAttribute(stream, id, &value));
}

void raise_priority(const Code& code, CUstream stream, const std::string& how) {
  const Launch request = one_block_of(code, "request");
  CUlaunchAttribute urgent{.id = CU_LAUNCH_ATTRIBUTE_PRIORITY};
  urgent.value.priority = -1;
  if (how == "stream") return set_attribute(stream, urgent.id, urgent.value);
  request.run_by([&](unsigned tag) {
    Arguments arguments{tag};
    const CUlaunchConfig config{1, 1, 1, request.block.x, 1, 1, 0, stream, &urgent, 1};
    return cuLaunchKernelEx(&config, request.function, arguments.pointers().data(), nullptr);
  });
}

}  // namespace

/// Two streams compete. The first then queues a batch behind a kernel that waits for a later one.
SCENARIO(batch_behind_a_wait) {
  open_device();
  const Code code;
  const Launch launch(code, option("kernel"));
  const Launch signals = one_block_of(code, "signals");
  CUstream stream = create_stream();
  BusyStream first(code, launch.kernel, stream);
  BusyStream second(code, "bandwidth");
  compete_until_told(first, second);
  check(cuCtxSynchronize());
  one_block_of(code, "waits").run(stream);
  for (int left = number_option("launches", 1); left > 0; --left) launch.run(stream);
  signals.run(create_stream());
  check(cuCtxSynchronize());
}

/// Consumers leave each SM `spare` bytes of shared memory beyond what a block of the producer asks for.
SCENARIO(producer_beside_consumer) {
  constexpr int kBytesOfSm = 228 << 10;
  constexpr int kReservedBytes = 1 << 10;
  open_device();
  const Code code;
  const Launch producer(code, "plain");
  const Launch signals = one_block_of(code, "signals");
  Launch consumer = one_block_of(code, "waits");
  consumer.grid = {32};
  const int consumers = number_option("consumers", 1);
  consumer.shared_bytes =
      (kBytesOfSm - kReservedBytes - producer.shared_bytes - number_option("spare", 0)) / consumers - kReservedBytes;
  check(cuFuncSetAttribute(consumer.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                           static_cast<int>(consumer.shared_bytes)));
  CUstream stream = create_stream();
  signals.run(stream);
  producer.run(stream);
  check(cuCtxSynchronize());
  for (int left = number_option("queued", 0); left > 0; --left) producer.run(stream);
  for (int left = consumers; left > 0; --left) consumer.run(create_stream());
  producer.run(stream);
  signals.run(stream);
  check(cuCtxSynchronize());
}

/// A kernel that waits is launched while another stream's slices are queued.
SCENARIO(wait_after_slices) {
  open_device();
  const Code code;
  const Launch signals = one_block_of(code, "signals");
  Launch waits = one_block_of(code, "waits");
  // Nothing is prepared for a cooperative launch, so no drain hides the order.
  waits.entry = "cuLaunchCooperativeKernel";
  CUstream stream = create_stream();
  signals.run(stream);
  Launch(code, "batch").run(stream);
  waits.run(create_stream());
  signals.run(create_stream());
  check(cuCtxSynchronize());
}

SCENARIO(loads_and_unloads) {
  open_device();
  const std::string image = option("image");
  for (int round = 0; round < 2; ++round) {
    const std::size_t before = mallinfo2().uordblks;
    for (int left = number_option("modules", 1); left > 0; --left) {
      CUmodule module = nullptr;
      CUfunction function = nullptr;
      Arguments arguments{0};
      check(cuModuleLoad(&module, image.c_str()));
      check(cuModuleGetFunction(&function, module, "plain"));
      check(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments.pointers().data(), nullptr));
      check(cuCtxSynchronize());
      check(cuModuleUnload(module));
    }
    if (round == 1) print_fact("growth", std::max(mallinfo2().uordblks, before) - before);
  }
}

SCENARIO(asks_for_free_memory) {
  open_device();
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cuMemGetInfo(&free_bytes, &total_bytes));
  print_fact("withheld_mib", (total_bytes - free_bytes) >> 20);
  const Code code;
  Launch(code, "plain").run(create_stream());
  check(cuCtxSynchronize());
}

/// The stream gets its attributes after its first launch.
SCENARIO(stream_with_attributes) {
  open_device();
  const Code code;
  const Launch launch(code, "plain");
  CUstream stream = create_stream();
  launch.run(stream);
  set_attribute(stream, CU_LAUNCH_ATTRIBUTE_PRIORITY, {.priority = -1});
  set_attribute(stream, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, {.memSyncDomain = CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE});
  set_attribute(stream, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, {.accessPolicyWindow = {.num_bytes = 4096}});
  launch.run(stream);
  check(cuCtxSynchronize());
}

/// Two streams compete until a third shows a higher priority, as the option `by` says. Each then launches once more.
SCENARIO(priority_comes_late) {
  open_device();
  const Code code;
  CUstream stream = create_stream();
  CUstream of_requests = create_stream();
  one_block_of(code, "request").run(of_requests);
  BusyStream first(code, "arithmetic", stream);
  BusyStream second(code, "bandwidth");
  compete_until_told(first, second);
  raise_priority(code, of_requests, option("by"));
  Launch(code, "arithmetic").run(stream);
  check(cuCtxSynchronize());
}

/// After the library has compiled a kernel, the program opens a package that has its own nvJitLink.
SCENARIO(late_package) {
  open_device();
  const Code code;
  Launch(code, "plain").run(nullptr);
  void* package = dlopen(option("package").c_str(), RTLD_NOW);
  if (package == nullptr) std::exit(4);
  print_fact("release", reinterpret_cast<int (*)()>(dlsym(package, "release_of_compiler"))());
  Launch(code, "other").run(nullptr);
  check(cuCtxSynchronize());
}

}  // namespace program
