#include "measure/costs.h"

#include <algorithm>
#include <bit>

#include "measure/stretch.h"

namespace elastic::measure {
namespace {

double blocks_of(const registry::Shape& shape) { return static_cast<double>(shape.grid.size()); }
double threads_of(const Note& note) { return blocks_of(note.shape) * note.shape.threads() * note.repeats; }

GpuTime quantile_of(std::vector<GpuTime>& times, double quantile) {
  std::ranges::sort(times);
  return times[static_cast<std::size_t>(quantile * static_cast<double>(times.size() - 1))];
}

}  // namespace

Costs::Key Costs::key_of(const Note& note) { return {note.kernel.get(), std::bit_width(note.shape.grid.size())}; }

std::vector<Costs> Costs::from_turns(const std::vector<std::vector<Note>>& streams, double quantile) {
  std::vector<Costs> costs(streams.size());
  std::map<Cost*, std::vector<GpuTime>> samples;
  std::map<Cost*, std::vector<GpuTime>> periods;
  std::vector<std::optional<GpuTime>> last_ends(streams.size());
  const std::vector<Stretch> stretches = stretches_by_end(streams);
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const Stretch& stretch = stretches[i];
    const std::optional<GpuTime> own_last_end = std::exchange(last_ends[stretch.stream], stretch.end());
    if (i == 0) continue;
    const GpuTime turn = std::max(stretch.end() - stretches[i - 1].end(), GpuTime(1));
    double threads = 0;
    for (const Note& note : stretch.notes) threads += threads_of(note);
    for (const Note& note : stretch.notes) {
      Cost& cost =
          costs[stretch.stream].by_kernel_.try_emplace(key_of(note), Cost{note.kernel, note.shape}).first->second;
      ++cost.launches;
      cost.repeats = note.repeats;
      cost.has_own_size = cost.has_own_size || note.has_own_size;
      const double scale = blocks_of(cost.shape) / blocks_of(note.shape) / note.repeats;
      samples[&cost].push_back(turn * (threads_of(note) / threads) * scale);
      if (own_last_end) periods[&cost].push_back(std::max(stretch.end() - *own_last_end, turn) * scale);
    }
  }
  for (auto& [cost, times] : samples) cost->alone = quantile_of(times, quantile);
  for (auto& [cost, times] : periods) cost->ceiling = quantile_of(times, 0.5);
  return costs;
}

std::optional<GpuTime> Costs::of(const Note& note) const {
  const Key key = key_of(note);
  auto nearest = by_kernel_.lower_bound(key);
  if ((nearest == by_kernel_.end() || nearest->first.first != key.first) && nearest != by_kernel_.begin()) --nearest;
  if (nearest == by_kernel_.end() || nearest->first.first != key.first) return std::nullopt;
  return nearest->second.alone * (blocks_of(note.shape) / blocks_of(nearest->second.shape)) * note.repeats;
}

GpuTime Costs::mean() const {
  GpuTime total{};
  std::uint32_t launches = 0;
  for (const auto& [key, cost] : by_kernel_) {
    total += cost.total();
    launches += cost.launches;
  }
  return launches == 0 ? GpuTime(1) : total / launches;
}

GpuTime Costs::longest() const {
  GpuTime longest{};
  for (const auto& [key, cost] : by_kernel_) longest = std::max(longest, cost.alone);
  return longest;
}

std::vector<Cost*> Costs::ranked() {
  std::vector<Cost*> costs;
  costs.reserve(by_kernel_.size());
  for (auto& [key, cost] : by_kernel_) costs.push_back(&cost);
  std::ranges::stable_sort(costs, std::greater(), &Cost::total);
  return costs;
}

}  // namespace elastic::measure
