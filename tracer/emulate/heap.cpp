#include "emulate/heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace elastic::tracer {
namespace {

bool is_own = false;
char* next = nullptr;
std::size_t room = 0;

/// Nothing is given back: the process ends with its sample.
void* take(std::size_t bytes) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kChunkBytes = 16 << 20;
  bytes = (bytes / kAlignment + 1) * kAlignment;
  if (bytes > room) {
    room = std::max(bytes, kChunkBytes);
    next = static_cast<char*>(::mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (next == MAP_FAILED) return nullptr;
  }
  room -= bytes;
  return (next += bytes) - bytes;
}

}  // namespace

void use_own_heap() { is_own = true; }

}  // namespace elastic::tracer

// exports.map keeps these from the program.
void* operator new(std::size_t bytes) {
  void* memory = elastic::tracer::is_own ? elastic::tracer::take(bytes) : std::malloc(bytes);
  return memory != nullptr ? memory : throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
  if (!elastic::tracer::is_own) std::free(memory);
}

void operator delete(void* memory, std::size_t /*bytes*/) noexcept { ::operator delete(memory); }
