// A tenant repeats one step on a stream. Tenants know nothing of libelastic.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <type_traits>

#include "../check.cuh"

struct Tenant {
  void* output;  // each step writes all of it, and always the same
  std::size_t words;
  std::function<void(cudaStream_t)> step;
};

struct Maker {
  const char* suite;
  Tenant (*make)();
};

inline std::map<std::string, Maker>& makers() {
  static std::map<std::string, Maker> by_name;
  return by_name;
}

#define TENANT(suite, name)                                                                  \
  static Tenant make_##name();                                                               \
  static const bool has_##name = makers().emplace(#name, Maker{#suite, make_##name}).second; \
  static Tenant make_##name()

constexpr unsigned kThreads = 256;

inline __device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

inline __host__ __device__ unsigned scramble(unsigned value) {
  value = (value ^ value >> 16) * 0x7feb352dU;
  value = (value ^ value >> 15) * 0x846ca68bU;
  return value ^ value >> 16;
}

template <class T>
__global__ void fill_randomly(T* array, std::size_t count, unsigned seed) {
  for (std::size_t i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    const unsigned random = scramble(static_cast<unsigned>(i) ^ seed);
    array[i] = std::is_integral_v<T> ? static_cast<T>(random) : static_cast<T>(random * 0x1p-32f);
  }
}

// Whole numbers of any size, or fractions from 0 to 1. Freed when the program ends.
template <class T>
T* random_array(std::size_t count, unsigned seed = 0) {
  T* array = nullptr;
  check(cudaMalloc(&array, count * sizeof(T)));
  fill_randomly<<<1024, kThreads>>>(array, count, scramble(seed));
  check(cudaDeviceSynchronize());
  return array;
}

inline cudaStream_t new_stream(int priority = 0) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority));
  return stream;
}

inline cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return event;
}
