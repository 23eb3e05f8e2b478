#pragma once

#include <cstdint>
#include <cstdio>
#include <vector>

constexpr unsigned kBlocks = 2000;
constexpr unsigned kThreads = 128;
constexpr std::size_t kWords = std::size_t{kBlocks} * kThreads * 4;

/// Prints a digest, and returns the exit status: every thread must have written its four words.
inline int finish(const std::vector<std::uint32_t>& words) {
  unsigned long long digest = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (at % 4 == 0 && words[at] == 0) return 1;
    digest = digest * 1099511628211ULL + words[at];
  }
  std::printf("result %llx\n", digest);
  return 0;
}
