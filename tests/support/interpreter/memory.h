#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace elastic::interpreter {

using Bytes = std::vector<std::uint8_t>;

template <class T>
Bytes bytes_of(const T& value) {
  Bytes bytes(sizeof value);
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

/// Global memory. Allocations lie far apart, and the n-th has the same address in every Memory.
class Memory {
 public:
  /// Filled with zeros.
  std::uint64_t allocate(std::size_t bytes);

  /// Throws an Outcome unless all of it lies in one allocation.
  std::span<std::uint8_t> at(std::uint64_t address, std::size_t bytes);

  const std::vector<Bytes>& allocations() const { return allocations_; }

  template <class T>
  T read(std::uint64_t address) {
    T value;
    std::memcpy(&value, at(address, sizeof value).data(), sizeof value);
    return value;
  }

  template <class T>
  std::vector<T> read(std::uint64_t address, std::size_t count) {
    std::vector<T> values(count);
    std::memcpy(values.data(), at(address, count * sizeof(T)).data(), count * sizeof(T));
    return values;
  }

  template <class T>
  void write(std::uint64_t address, const T& value) {
    std::memcpy(at(address, sizeof value).data(), &value, sizeof value);
  }

 private:
  std::vector<Bytes> allocations_;
};

/// Throws an Outcome, naming `space`, unless the part lies within the whole.
std::span<std::uint8_t> part_of(Bytes& whole, std::uint64_t offset, std::size_t bytes, const char* space);

}  // namespace elastic::interpreter
