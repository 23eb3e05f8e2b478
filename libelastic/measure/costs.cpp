#include "measure/costs.h"

#include <algorithm>
#include <bit>
#include <span>

namespace elastic::measure {
namespace {

double blocks_of(const registry::Shape& shape) { return static_cast<double>(shape.grid.size()); }
double threads_of(const Note& note) { return blocks_of(note.shape) * note.shape.threads(); }

/// The launches between two marks of a stream.
struct Stretch {
  std::size_t stream = 0;
  std::span<const Note> notes;

  GpuTime end() const { return notes.back().end; }
};

std::vector<Stretch> stretches_by_end(const std::vector<std::vector<Note>>& streams) {
  std::vector<Stretch> stretches;
  for (std::size_t stream = 0; stream < streams.size(); ++stream) {
    const std::span<const Note> notes = streams[stream];
    for (std::size_t first = 0, last = 0; last < notes.size(); ++last) {
      if (!notes[last].marked) continue;
      stretches.push_back({stream, notes.subspan(first, last + 1 - first)});
      first = last + 1;
    }
  }
  std::ranges::stable_sort(stretches, {}, &Stretch::end);
  return stretches;
}

}  // namespace

Costs::Key Costs::key_of(const Note& note) { return {note.kernel.get(), std::bit_width(note.shape.grid.size())}; }

std::vector<Costs> Costs::from_turns(const std::vector<std::vector<Note>>& streams, double quantile) {
  std::vector<Costs> costs(streams.size());
  std::map<Cost*, std::vector<GpuTime>> samples;
  const std::vector<Stretch> stretches = stretches_by_end(streams);
  for (std::size_t i = 1; i < stretches.size(); ++i) {
    const GpuTime turn = std::max(stretches[i].end() - stretches[i - 1].end(), GpuTime(1));
    double threads = 0;
    for (const Note& note : stretches[i].notes) threads += threads_of(note);
    for (const Note& note : stretches[i].notes) {
      Cost& cost =
          costs[stretches[i].stream].by_kernel_.try_emplace(key_of(note), Cost{note.kernel, note.shape}).first->second;
      ++cost.launches;
      cost.has_own_size = cost.has_own_size || note.has_own_size;
      samples[&cost].push_back(turn * (threads_of(note) / threads) * (blocks_of(cost.shape) / blocks_of(note.shape)));
    }
  }
  for (auto& [cost, times] : samples) {
    std::ranges::sort(times);
    cost->alone = times[static_cast<std::size_t>(quantile * static_cast<double>(times.size() - 1))];
  }
  return costs;
}

std::optional<GpuTime> Costs::of(const Note& note) const {
  const Key key = key_of(note);
  auto nearest = by_kernel_.lower_bound(key);
  if ((nearest == by_kernel_.end() || nearest->first.first != key.first) && nearest != by_kernel_.begin()) --nearest;
  if (nearest == by_kernel_.end() || nearest->first.first != key.first) return std::nullopt;
  return nearest->second.alone * (blocks_of(note.shape) / blocks_of(nearest->second.shape));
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
