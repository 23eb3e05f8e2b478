// Streams take turns launch by launch, so one with short kernels spends nearly all its time behind the long ones.
#include "workloads.cuh"

int main(int argc, char** argv) {
  const Seconds duration = parse_duration(argc, argv);
  run_contest({bandwidth("short", 128), arithmetic("long", 512)}, duration);
}
