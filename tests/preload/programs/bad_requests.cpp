// Requests that must be refused, each with its cause.

#include <cmath>
#include <cstdio>

#include "tests/preload/programs/arguments.h"
#include "tests/preload/programs/request.h"

namespace program {
namespace {

void print(const char* name, elastic_status status) {
  std::printf("{\"%s\": [%d, \"%s\"]}\n", name, status, status == ELASTIC_OK ? "" : elastic_last_error());
}

}  // namespace

SCENARIO(bad_requests) {
  print("no context", elastic_stream_set_share(nullptr, 0.5));
  open_device();
  const Code code;
  CUstream stream = create_stream();
  const Request good(code, "plain", stream, "0.5");
  Arguments arguments;
  const auto launch = [&](const char* name, const auto& spoil) {
    elastic_launch_config config = good.config;
    spoil(config);
    print(name, elastic_launch(&config, arguments.pointers().data(), nullptr));
  };
  print("no config", elastic_launch(nullptr, nullptr, nullptr));
  print("no arguments", elastic_launch(&good.config, nullptr, nullptr));
  launch("no struct size", [](auto& config) { config.struct_size = 0; });
  launch("no function", [](auto& config) { config.function = nullptr; });
  launch("large share", [](auto& config) { config.size.share = 1.5; });
  launch("share not a number", [](auto& config) { config.size.share = NAN; });
  launch("share and workers", [](auto& config) { config.size.workers = 8; });
  launch("SMs past the end", [](auto& config) { config.size = {0, 0, ~0U, 2}; });
  launch("empty grid", [](auto& config) { config.grid.y = 0; });
  launch("large block", [](auto& config) { config.block.x = 2048; });
  launch("no blocks parameter", [](auto& config) { config.blocks_parameter = 4; });
  print("negative stream share", elastic_stream_set_share(stream, -1));
  print("large weight", elastic_stream_set_weight(stream, 101));
  print("negative latency", elastic_stream_set_latency(stream, -2));
  print("unknown class", elastic_stream_set_class(stream, static_cast<elastic_class>(3)));
  print("no job", elastic_job_resize(nullptr, &good.config.size));
  print("no info", elastic_describe(&good.config, nullptr));

  struct {
    elastic_launch_config known;
    std::uint64_t later;
  } longer{good.config, 1};
  longer.known.struct_size = sizeof longer;
  print("a later header's field", elastic_prepare(&longer.known));
  longer.later = 0;
  print("a later header", elastic_prepare(&longer.known));
  check(cuCtxSynchronize());
}

}  // namespace program
