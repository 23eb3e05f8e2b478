#pragma once

#include <array>
#include <cstdint>
#include <memory>

// The threads that stand for a whole launch: a few warps, spread over the grid and over a block.
namespace elastic::predict {

inline constexpr std::size_t kLanes = 32;
inline constexpr std::size_t kSampledWarps = 8;
inline constexpr std::size_t kSampledThreads = kSampledWarps * kLanes;

template <class T>
using ByThread = std::array<T, kSampledThreads>;
using ByWarp = std::array<double, kSampledWarps>;

/// No count grows past this, so that no product of counts overflows.
inline constexpr double kMostCount = 1e30;

/// An integer for each sampled thread. Copies are cheap.
class Numbers {
 public:
  Numbers(std::uint64_t for_all = 0) : for_all_(for_all) {}
  explicit Numbers(const ByThread<std::uint64_t>& each);

  template <class Function>
  static Numbers from(const Function& of_thread) {
    ByThread<std::uint64_t> each;
    for (std::size_t thread = 0; thread < kSampledThreads; ++thread) each[thread] = of_thread(thread);
    return Numbers(each);
  }

  std::uint64_t operator[](std::size_t thread) const { return each_ ? (*each_)[thread] : for_all_; }
  bool are_equal() const { return !each_; }
  bool differ_in_a_warp() const { return differ_in_a_warp_; }

 private:
  std::uint64_t for_all_ = 0;
  bool differ_in_a_warp_ = false;
  std::shared_ptr<const ByThread<std::uint64_t>> each_;
};

/// How often each sampled thread is expected to pass a point, and each warp, which passes if any of its threads does.
struct Visits {
  ByThread<double> threads{};
  ByWarp warps{};

  double by_threads() const;
  double by_warps() const;
  bool is_empty() const { return by_warps() == 0; }
  void add(const Visits& other);
  void scale(double factor);
  /// Threads that parted and met again pass as one warp.
  void limit_warps(const ByWarp& most);
};

}  // namespace elastic::predict
