#include "predict/launch_values.h"

#include <algorithm>
#include <climits>

namespace elastic::predict {
namespace {

/// The middle of one of as many equal parts of `extent` as there are sampled warps.
std::uint64_t middle_of(std::size_t part, std::uint64_t extent) {
  return (2 * (part % kSampledWarps) + 1) * extent / (2 * kSampledWarps);
}

/// Ninths are spread in the low bits too, which matters where an index is split into a row and a column.
std::uint64_t ninth_of(std::size_t part, std::uint64_t extent) {
  return (part % kSampledWarps + 1) * extent / (kSampledWarps + 1);
}

}  // namespace

LaunchValues::LaunchValues(const ptx::Function& kernel, const Launch& launch) : launch_(launch) {
  for (const ptx::Variable& parameter : kernel.parameters) places_.emplace(parameter.name, places_.size());

  const std::uint64_t width = launch.block[0];
  const std::uint64_t plane = width * launch.block[1];
  const std::uint64_t threads = plane * launch.block[2];
  const auto place = [&](std::size_t thread) {
    return middle_of(thread / kLanes, (threads + kLanes - 1) / kLanes) * kLanes + thread % kLanes;
  };
  for (std::size_t thread = 0; thread < kSampledThreads; ++thread) {
    start_.threads[thread] = place(thread) < threads ? 1 : 0;
  }
  start_.warps.fill(1);

  // Each axis has its own odd step, so that the sampled blocks do not lie on a diagonal.
  const auto block_index = [&](std::size_t axis, std::size_t step) {
    return Numbers::from([&](std::size_t thread) { return ninth_of(thread / kLanes * step, launch.grid[axis]); });
  };
  specials_ = {{"%tid.x", Numbers::from([&](std::size_t thread) { return place(thread) % width; })},
               {"%tid.y", Numbers::from([&](std::size_t thread) { return place(thread) % plane / width; })},
               {"%tid.z", Numbers::from([&](std::size_t thread) { return place(thread) / plane; })},
               {"%laneid", Numbers::from([](std::size_t thread) { return thread % kLanes; })},
               {"%warpid", Numbers::from([&](std::size_t thread) { return place(thread) / kLanes; })},
               {"%ctaid.x", block_index(0, 3)},
               {"%ctaid.y", block_index(1, 5)},
               {"%ctaid.z", block_index(2, 7)},
               {"%ntid.x", launch.block[0]},
               {"%ntid.y", launch.block[1]},
               {"%ntid.z", launch.block[2]},
               {"%nctaid.x", launch.grid[0]},
               {"%nctaid.y", launch.grid[1]},
               {"%nctaid.z", launch.grid[2]},
               {"WARP_SZ", kLanes}};

  const Numbers& x = specials_["%ctaid.x"];
  const Numbers& y = specials_["%ctaid.y"];
  const Numbers& z = specials_["%ctaid.z"];
  thread_numbers_ = Numbers::from([&](std::size_t thread) {
    return ((z[thread] * launch.grid[1] + y[thread]) * launch.grid[0] + x[thread]) * threads + place(thread);
  });
}

Estimate LaunchValues::special(std::string_view name) const {
  const auto found = specials_.find(name);
  return found == specials_.end() ? data(name.starts_with("%lanemask")) : Estimate{Certainty::known, found->second};
}

Estimate LaunchValues::argument(std::string_view parameter, std::int64_t offset, std::uint32_t bytes) const {
  const std::uint64_t array = bytes == sizeof(std::uint64_t) ? array_named(parameter, offset) : 0;
  const auto place = places_.find(parameter);
  if (place != places_.end() && place->second < launch_.arguments.size() && bytes <= sizeof(std::uint64_t)) {
    const Argument& given = launch_.arguments[place->second];
    if (offset >= 0 && static_cast<std::uint64_t>(offset) + bytes <= given.size()) {
      std::uint64_t number = 0;
      std::copy_n(given.begin() + offset, bytes, reinterpret_cast<std::uint8_t*>(&number));
      return {Certainty::known, number, array};
    }
  }
  return {Certainty::assumed, static_cast<std::uint64_t>(std::min<double>(launch_.threads(), INT_MAX)), array};
}

std::uint64_t array_named(std::string_view name, std::int64_t offset) {
  return (std::hash<std::string_view>{}(name) + 2 * static_cast<std::uint64_t>(offset)) | 1;
}

}  // namespace elastic::predict
