// Two streams need the arithmetic units and two the memory bus. Each can have half of the one that it needs.
#include "workloads.cuh"

int main(int argc, char** argv) {
  const Seconds duration = parse_duration(argc, argv);
  run_contest({arithmetic("arithmetic1", 256), arithmetic("arithmetic2", 128), bandwidth("bandwidth1", 384),
               bandwidth("bandwidth2", 256)},
              duration);
}
