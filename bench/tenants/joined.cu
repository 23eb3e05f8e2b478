// Programs whose own streams are joined by events. Each runs by itself, and its speed is that of whole steps.

#include <array>

#include "stencil.cuh"
#include "tenant.cuh"

namespace {

void follow(cudaStream_t earlier, cudaStream_t later, cudaEvent_t event) {
  check(cudaEventRecord(event, earlier));
  check(cudaStreamWaitEvent(later, event));
}

// The same work for each cell, but bound by arithmetic.
__global__ void react(float* out, const float* in, int rounds) {
  float value = in[thread_index()];
  float other = 1 - value;
#pragma unroll 8
  for (int round = 0; round < rounds; ++round) {
    const float turned = 0.01f * value * other;
    value += turned - 0.005f * value;
    other += 0.004f - turned;
  }
  out[thread_index()] = value;
}

__global__ void shuffle_cells(float* out, const float* in, unsigned mask) {
  out[thread_index()] = in[scramble(thread_index()) & mask];
}

}  // namespace

// Two halves of a grid, each on its own stream, do their edge rows first and then need each other's.
TENANT(joined, halo) {
  constexpr unsigned kSide = 16384;
  constexpr unsigned kHalf = kSide / 2;
  constexpr unsigned kEdge = 8;
  float* out = random_array<float>(kSide * kSide);
  float* between = random_array<float>(kSide * kSide);
  const float* in = random_array<float>(kSide * kSide, 1);
  const cudaStream_t second = new_stream();
  const std::array events = {new_event(), new_event()};
  return {out, kSide * kSide, [=](cudaStream_t first) {
            const std::array streams = {first, second};
            const auto sweep = [&](float* to, const float* from) {
              for (unsigned half = 0; half < 2; ++half) {
                diffuse_rows(to, from, kSide, half * kHalf, kEdge, streams[half]);
                diffuse_rows(to, from, kSide, (half + 1) * kHalf - kEdge, kEdge, streams[half]);
                check(cudaEventRecord(events[half], streams[half]));
                diffuse_rows(to, from, kSide, half * kHalf + kEdge, kHalf - 2 * kEdge, streams[half]);
              }
              for (unsigned half = 0; half < 2; ++half) check(cudaStreamWaitEvent(streams[half], events[1 - half]));
            };
            follow(first, second, events[0]);
            sweep(between, in);
            sweep(out, between);
            follow(second, first, events[1]);
          }};
}

// Bandwidth, arithmetic and random reads, with a ring of buffers between them.
TENANT(joined, pipeline) {
  constexpr unsigned kSide = 8192;
  constexpr unsigned kCells = kSide * kSide;
  constexpr unsigned kSamples = kCells / 4;
  struct Slot {
    float* smoothed = random_array<float>(kCells);
    float* reacted = random_array<float>(kCells);
    cudaEvent_t passed_on = new_event();
    cudaEvent_t free = new_event();
  };
  float* out = random_array<float>(kSamples);
  const float* in = random_array<float>(kCells, 1);
  const cudaStream_t first = new_stream();
  const cudaStream_t second = new_stream();
  return {out, kSamples, [=, ring = std::array<Slot, 3>(), item = std::size_t{0}](cudaStream_t third) mutable {
            const Slot& slot = ring[item++ % ring.size()];
            check(cudaStreamWaitEvent(first, slot.free));
            diffuse_rows(slot.smoothed, in, kSide, 0, kSide, first);
            follow(first, second, slot.passed_on);
            react<<<kCells / kThreads, kThreads, 0, second>>>(slot.reacted, slot.smoothed, 64);
            follow(second, third, slot.passed_on);
            shuffle_cells<<<kSamples / kThreads, kThreads, 0, third>>>(out, slot.reacted, kCells - 1);
            check(cudaEventRecord(slot.free, third));
          }};
}
