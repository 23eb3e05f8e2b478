// One stream needs the arithmetic units and the other the memory bus, so both could run at nearly full speed.
// But each grid fills the GPU, and so they take turns.
#include "workloads.cuh"

int main(int argc, char** argv) {
  const Seconds duration = parse_duration(argc, argv);
  run_contest({arithmetic("arithmetic", 256), bandwidth("bandwidth", 1024)}, duration);
}
