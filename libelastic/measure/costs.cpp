#include "measure/costs.h"

#include <algorithm>
#include <bit>

#include "measure/stretch.h"

namespace elastic::measure {
namespace {

double blocks_of(const registry::Shape& shape) { return static_cast<double>(shape.grid.size()); }
double threads_of(const Note& note) { return blocks_of(note.shape) * note.shape.threads() * note.repeats; }

/// One kernel's times, step by step.
class Samples {
 public:
  /// `size` is the launch's work, as a multiple of that which the result is for.
  void add(std::size_t step, GpuTime time, double size) {
    by_step_[step].time += time;
    by_step_[step].size += size;
  }

  /// Only the first `whole_steps` count, if it ran in any.
  GpuTime quantile(double quantile, std::size_t whole_steps) const {
    std::vector<GpuTime> times;
    for (const auto& [step, sum] : by_step_) {
      if (step < whole_steps || times.empty()) times.push_back(sum.time / sum.size);
    }
    std::ranges::sort(times);
    return times[static_cast<std::size_t>(quantile * static_cast<double>(times.size() - 1))];
  }

  bool is_empty() const { return by_step_.empty(); }

 private:
  struct Sum {
    GpuTime time{};
    double size = 0;
  };

  std::map<std::size_t, Sum> by_step_;
};

}  // namespace

Costs::Key Costs::key_of(const Note& note) { return {note.kernel.get(), std::bit_width(note.shape.grid.size())}; }

std::vector<Costs> Costs::from_turns(const std::vector<std::vector<Note>>& streams,
                                     std::vector<std::uint32_t> launches_per_step, double quantile) {
  struct Seen {
    std::size_t stream = 0;
    Samples turns;
    Samples periods;
  };
  launches_per_step.resize(streams.size(), 1);
  std::vector<Costs> costs(streams.size());
  std::map<Cost*, Seen> all;
  std::vector<std::size_t> launches(streams.size());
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
      cost.in_graph = cost.in_graph || note.in_graph;
      cost.has_own_size = cost.has_own_size || note.has_own_size;
      const std::size_t step = launches[stretch.stream]++ / launches_per_step[stretch.stream];
      const double size = blocks_of(note.shape) * note.repeats / blocks_of(cost.shape);
      Seen& seen = all.try_emplace(&cost, Seen{stretch.stream}).first->second;
      seen.turns.add(step, turn * (threads_of(note) / threads), size);
      if (own_last_end) seen.periods.add(step, std::max(stretch.end() - *own_last_end, turn), size);
    }
  }
  for (const auto& [cost, seen] : all) {
    const std::size_t whole_steps = launches[seen.stream] / launches_per_step[seen.stream];
    cost->alone = seen.turns.quantile(quantile, whole_steps);
    if (!seen.periods.is_empty()) cost->ceiling = seen.periods.quantile(0.5, whole_steps);
  }
  for (std::size_t i = 0; i < costs.size(); ++i) costs[i].launches_per_step = launches_per_step[i];
  return costs;
}

void Costs::take_times_of(const Costs& timed) {
  for (auto& [key, cost] : by_kernel_)
    cost.alone = std::min(timed.of({cost.kernel, cost.shape}).value_or(cost.alone), cost.ceiling);
}

std::optional<GpuTime> Costs::of(const Note& note) const {
  const Key key = key_of(note);
  auto nearest = by_kernel_.lower_bound(key);
  if ((nearest == by_kernel_.end() || nearest->first.first != key.first) && nearest != by_kernel_.begin()) --nearest;
  if (nearest == by_kernel_.end() || nearest->first.first != key.first) return std::nullopt;
  // Frameworks warm up with the same kernels that they then capture, and those make other steps.
  if (note.in_graph && !nearest->second.in_graph) return std::nullopt;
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
