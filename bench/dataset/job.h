#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "family.h"

namespace dataset {

/// A family's arrays `a`, `b` and `out`.
template <class T>
struct Arrays {
  T a{};
  T b{};
  T out{};
};

enum class Order : std::uint8_t {
  parallel,
  reversed,  ///< On one thread, from the last block's last thread to the first's first.
};

/// A family without its types.
struct Kernel {
  std::string_view name;
  Sizes sizes;
  Arrays<std::size_t> element_bytes;
  Shape (*shape)(Size);
  /// Always with the same numbers.
  void (*fill_inputs)(const Arrays<void*>&, Size);
  void (*run_on_cpu)(const Arrays<void*>&, Size, Order);
  bool (*agree)(const void* expected, const void* found, Size);
};

std::span<const Kernel> families();
/// A family or a calibration. Throws if there is none.
const Kernel& kernel_named(std::string_view name);

/// A family at one size.
struct Job {
  const Kernel* kernel = nullptr;
  Size size;

  Word threads() const { return kernel->shape(size).threads; }
  Word blocks() const { return (threads() + kBlockThreads - 1) / kBlockThreads; }
  /// The kernel's arguments after its arrays.
  std::array<Word, 4> numbers() const { return {size.n, size.k, size.width(), threads()}; }
  Arrays<std::size_t> bytes() const {
    const Shape shape = kernel->shape(size);
    const Arrays<std::size_t>& element = kernel->element_bytes;
    return {shape.a * element.a, shape.b * element.b, shape.out * element.out};
  }
  double transfer_bytes() const { return static_cast<double>(bytes().a + bytes().b + bytes().out); }
  std::string name() const {
    return std::string(kernel->name) + " n=" + std::to_string(size.n) + " k=" + std::to_string(size.k);
  }
};

}  // namespace dataset
