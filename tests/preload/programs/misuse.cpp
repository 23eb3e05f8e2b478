// Mistakes that the fake driver has to notice, or the other tests would prove little.

#include "tests/preload/programs/program.h"

namespace program {

SCENARIO(misuse) {
  open_device();
  const Code code;
  const Launch launch(code, "plain");
  CUstream stream = create_stream();
  const std::string mistake = option("mistake");
  if (mistake == "load_while_running") {
    launch.run(stream);
    const Code another;
  } else if (mistake == "launch_after_unload") {
    code.unload();
    launch.run(stream);
  } else if (mistake == "allocate_while_capturing") {
    CUdeviceptr address = 0;
    CUgraph graph = nullptr;
    check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    print_fact("allocation", cuMemAlloc(&address, 1));
    print_fact("capture", cuStreamEndCapture(stream, &graph));
  }
}

}  // namespace program
