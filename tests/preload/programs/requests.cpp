// Programs that link the library and ask it for things.

#include <cstdio>
#include <sstream>
#include <vector>

#include "tests/preload/programs/arguments.h"
#include "tests/preload/programs/busy_stream.h"
#include "tests/preload/programs/request.h"
#include "tests/support/fake_driver/control.h"

// Where nvcc would put the kernels.
asm(".pushsection .nv_fatbin, \"a\"\n.balign 8\n.incbin \"" FATBIN "\"\n.popsection");

namespace program {
namespace {

std::vector<std::string> list_option(const std::string& name) {
  std::vector<std::string> items;
  std::istringstream text(option(name));
  for (std::string item; std::getline(text, item, ',');) items.push_back(item);
  return items;
}

void expect_ok(elastic_status status) {
  if (status != ELASTIC_OK) print_text("cause", elastic_last_error());
  check(static_cast<CUresult>(status));
}

CUgraphExec capture(CUstream stream, const std::function<void()>& queue) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  queue();
  check(cuStreamEndCapture(stream, &graph));
  check(cuGraphInstantiate(&executable, graph, 0));
  return executable;
}

void replay_once(const Launch& launch) {
  CUstream stream = create_stream();
  check(cuGraphLaunch(capture(stream, [&] { launch.run(stream); }), stream));
}

void print_stream(CUstream stream) {
  elastic_stream_info info = ELASTIC_STREAM_INFO_INIT;
  expect_ok(elastic_stream_describe(stream, &info));
  print_fact("misses", info.misses);
  print_text("reason", info.reason);
}

}  // namespace

elastic_size size_from(const std::string& text) {
  elastic_size size{};
  if (text.starts_with('w')) {
    size.workers = std::stoul(text.substr(1));
  } else if (const std::size_t plus = text.find('+'); plus != std::string::npos) {
    size.first_sm = std::stoul(text);
    size.sms = std::stoul(text.substr(plus + 1));
  } else if (!text.empty()) {
    size.share = std::stod(text);
  }
  return size;
}

void print_text(const std::string& name, const std::string& text) {
  std::printf("{\"%s\": \"%s\"}\n", name.c_str(), text.c_str());
}

Request::Request(const Code& code, const std::string& kernel, CUstream stream, const std::string& size)
    : launch(code, kernel) {
  config.function = launch.function;
  config.symbol = option("symbol").empty() ? nullptr : reinterpret_cast<const void*>(size_from);
  config.blocks_parameter = number_option("blocks_parameter", kernel == "own_loop" ? 5 : 0);
  config.grid = {launch.grid.x, launch.grid.y, launch.grid.z};
  config.block = {launch.block.x, launch.block.y, launch.block.z};
  config.shared_bytes = launch.shared_bytes;
  config.stream = stream;
  config.size = size_from(size);
}

elastic_status Request::run(elastic_job** job) const {
  const int status = launch.run_by([&](unsigned tag) {
    Arguments arguments{tag};
    return elastic_launch(&config, arguments.pointers().data(), job);
  });
  if (status != ELASTIC_OK) print_text("cause", elastic_last_error());
  return static_cast<elastic_status>(status);
}

/// An explicit launch between two ordinary ones of another kernel.
SCENARIO(explicit_launch) {
  open_device();
  const Code code;
  CUstream stream = create_stream();
  const Launch ordinary(code, "other");
  ordinary.run(stream);
  Request(code, option("kernel", "plain"), stream).run();
  ordinary.run(stream);
  print_fact("preloaded", elastic_is_preloaded());
  check(cuCtxSynchronize());
}

/// With each of `sizes` in turn, while a long launch runs; and once more when it has ended.
SCENARIO(resized) {
  open_device();
  const Code code;
  elastic_job* job = nullptr;
  if (Request(code, option("kernel", "lasts"), create_stream()).run(&job) != ELASTIC_OK) return;
  int is_done = 0;
  for (const std::string& text : list_option("sizes")) {
    check(fakePassTime(1));
    const elastic_size size = size_from(text);
    expect_ok(elastic_job_resize(job, &size));
  }
  expect_ok(elastic_job_is_done(job, &is_done));
  print_fact("done_before", is_done);
  check(cuCtxSynchronize());
  const elastic_size whole{};
  expect_ok(elastic_job_resize(job, &whole));
  expect_ok(elastic_job_is_done(job, &is_done));
  print_fact("done_after", is_done);
  check(cuCtxSynchronize());
  check(cuDevicePrimaryCtxReset(0));
  print_fact("after_reset", elastic_job_resize(job, &whole));
  elastic_job_destroy(job);
}

/// Resizable launches until one is refused, and one more when they have ended.
SCENARIO(many_jobs) {
  open_device();
  const Code code;
  const Request request(code, "lasts", create_stream());
  int queued = 0;
  for (elastic_job* job = nullptr; request.run(&job) == ELASTIC_OK; ++queued) elastic_job_destroy(job);
  print_fact("queued", queued);
  check(cuCtxSynchronize());
  elastic_job* job = nullptr;
  request.run(&job);
  check(cuCtxSynchronize());
  elastic_job_destroy(job);
}

SCENARIO(described) {
  open_device();
  const Code code;
  elastic_kernel_info info = ELASTIC_KERNEL_INFO_INIT;
  const Request request(code, option("kernel", "plain"), nullptr);
  expect_ok(elastic_describe(&request.config, &info));
  print_text("name", info.name);
  print_fact("modes", info.modes);
  print_text("reason", info.reason);
  print_fact("blocks_per_sm", info.blocks_per_sm);
  print_text("limited_by", info.limited_by);
  print_fact("sms", info.sms);
}

SCENARIO(captured_request) {
  open_device();
  const Code code;
  CUstream stream = create_stream();
  CUgraphExec executable = capture(stream, [&] { Request(code, option("kernel", "plain"), stream).run(); });
  if (!option("share").empty()) expect_ok(elastic_stream_set_share(stream, std::stod(option("share"))));
  check(cuGraphLaunch(executable, stream));
  check(cuCtxSynchronize());
  print_stream(stream);
}

/// An ordinary launch in a stream for each of `shares`, and one more in the first when its share is lifted.
SCENARIO(stream_shares) {
  open_device();
  const Code code;
  const Launch launch(code, option("kernel", "plain"));
  if (!option("after_graph").empty()) replay_once(launch);
  std::vector<CUstream> streams;
  for (const std::string& share : list_option("shares")) {
    streams.push_back(create_stream());
    expect_ok(elastic_stream_set_share(streams.back(), std::stod(share)));
    launch.run(streams.back());
  }
  expect_ok(elastic_stream_set_share(streams.front(), 0));
  launch.run(streams.front());
  check(cuCtxSynchronize());
  print_stream(streams.front());
}

/// Two busy streams, with `weights` if any. With a `share`, the first has that.
SCENARIO(asking_rivals) {
  open_device();
  const Code code;
  const std::array streams = {create_stream(), create_stream()};
  const std::vector<std::string> weights = list_option("weights");
  for (std::size_t i = 0; i < weights.size(); ++i)
    expect_ok(elastic_stream_set_weight(streams.at(i), std::stod(weights[i])));
  expect_ok(elastic_stream_set_share(streams[0], std::stod(option("share", "0"))));
  BusyStream first(code, "arithmetic", streams[0]);
  BusyStream second(code, option("second", "bandwidth"), streams[1]);
  for (int round = 0; round < number_option("rounds", 0) || !is_told_to_stop(); ++round) {
    first.top_up();
    second.top_up();
    check(fakePassTime(200));
  }
  check(cuCtxSynchronize());
  print_fact("threads", count_threads());
}

/// A kernel with a variable, in the second GPU's stream: while the first is current, and then as it should be.
SCENARIO(wrong_device) {
  open_device(1);
  const Code code;
  CUstream stream = create_stream();
  const Request right(code, "uses_variables", stream);
  open_device(0);
  Request(Code(), "uses_variables", stream).run();
  open_device(1);
  right.run();
  check(cuCtxSynchronize());
}

SCENARIO(request_at_exit) {
  open_device();
  static const Request& request = *new Request(Code(), "plain", create_stream());
  check(std::atexit([] { request.run(); }) == 0 ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN);
}

SCENARIO(classes) {
  open_device();
  CUstream stream = nullptr;
  check(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, -1));
  int lowest = 0;
  int highest = 0;
  check(cuCtxGetStreamPriorityRange(&lowest, &highest));
  print_fact("highest", -highest);
  for (const elastic_class each : {ELASTIC_CLASS_LATENCY, ELASTIC_CLASS_THROUGHPUT, ELASTIC_CLASS_DEFAULT}) {
    expect_ok(elastic_stream_set_class(stream, each));
    int priority = 0;
    check(cuStreamGetPriority(stream, &priority));
    print_fact("in_class_" + std::to_string(each), -priority);
  }
}

}  // namespace program
