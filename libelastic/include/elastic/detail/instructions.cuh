// The instructions that workers need in exactly this form. Addresses are those of global memory.
#pragma once

#include <cstdint>

namespace elastic::detail {

__device__ __forceinline__ std::uint32_t read_word(std::uint64_t address) {
  std::uint32_t value;
  asm volatile("ld.volatile.global.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
  return value;
}

__device__ __forceinline__ void write_word(std::uint64_t address, std::uint32_t value) {
  asm volatile("st.volatile.global.u32 [%0], %1;" : : "l"(address), "r"(value) : "memory");
}

__device__ __forceinline__ void clear_four_words(std::uint64_t address) {
  asm volatile("st.volatile.global.v4.u32 [%0], {%1, %1, %1, %1};" : : "l"(address), "r"(0) : "memory");
}

/// Does not wait for memory.
__device__ __forceinline__ void add_to_word(std::uint64_t address, std::uint32_t amount) {
  asm volatile("red.global.add.u32 [%0], %1;" : : "l"(address), "r"(amount) : "memory");
}

__device__ __forceinline__ std::uint32_t fetch_and_add(std::uint64_t address, std::uint32_t amount) {
  std::uint32_t before;
  asm volatile("atom.global.add.u32 %0, [%1], %2;" : "=r"(before) : "l"(address), "r"(amount) : "memory");
  return before;
}

/// Takes effect after all of the thread's earlier accesses.
__device__ __forceinline__ std::uint32_t release_and_add(std::uint64_t address, std::uint32_t amount) {
  std::uint32_t before;
  asm volatile("atom.release.gpu.global.add.u32 %0, [%1], %2;" : "=r"(before) : "l"(address), "r"(amount) : "memory");
  return before;
}

__device__ __forceinline__ std::uint32_t sm_id() {
  std::uint32_t id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

__device__ __forceinline__ std::uint32_t lane_id() {
  std::uint32_t id;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(id));
  return id;
}

__device__ __forceinline__ std::uint32_t cycles() {
  std::uint32_t now;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
  return now;
}

/// Unlike __syncthreads, it lets the block's threads arrive from different places in the code.
__device__ __forceinline__ void meet_block() { __barrier_sync(0); }

__device__ __forceinline__ void end_thread() { asm volatile("exit;" : : : "memory"); }

}  // namespace elastic::detail
