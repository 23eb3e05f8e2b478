// Runs one named, self-checking case per process.   PROGRAM: lists the cases.   PROGRAM NAME: runs one.
#pragma once
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define REQUIRE(condition)                                \
  do {                                                    \
    if (!(condition)) {                                   \
      printf("FAIL line %d: %s\n", __LINE__, #condition); \
      exit(1);                                            \
    }                                                     \
  } while (0)
#define OK(call) REQUIRE((call) == cudaSuccess)

inline std::map<std::string, void (*)()> cases;
#define CASE(name)                                                         \
  static void case_##name();                                               \
  static const bool has_##name = cases.emplace(#name, case_##name).second; \
  static void case_##name()

constexpr int kBlocks = 20011;  // a prime, and far more than any GPU holds at once

constexpr int kSkipped = 77;  // the exit status of a case that cannot run here

[[noreturn]] inline void skip(const char* why) {
  printf("SKIP: %s\n", why);
  exit(kSkipped);
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline int* zeros(size_t n) {
  int* p;
  OK(cudaMalloc(&p, n * sizeof(int)));
  OK(cudaMemset(p, 0, n * sizeof(int)));
  OK(cudaDeviceSynchronize());
  return p;
}

template <class Expected>
void expect(const int* device, size_t n, Expected expected) {
  OK(cudaGetLastError());
  OK(cudaDeviceSynchronize());
  std::vector<int> got(n);
  OK(cudaMemcpy(got.data(), device, n * sizeof(int), cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < n; ++i)
    if (got[i] != int(expected(i))) {
      printf("FAIL element %zu: %d, expected %d\n", i, got[i], int(expected(i)));
      exit(1);
    }
}

// Gives up after about two seconds, so that a lost wake-up fails the case and frees the GPU.
__device__ inline bool await(const volatile int* word, int at_least) {
  for (long long start = clock64(); *word < at_least;)
    if (clock64() - start > 4000000000LL) return false;
  return true;
}

__device__ inline void delay(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {
  }
}

int main(int argc, char** argv) {
  if (argc < 2) {
    for (auto& entry : cases) puts(entry.first.c_str());
    return 0;
  }
  REQUIRE(cases.count(argv[1]));
  cases[argv[1]]();
  puts("PASS");
}
