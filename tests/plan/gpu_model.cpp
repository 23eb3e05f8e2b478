#include "tests/plan/gpu_model.h"

#include <algorithm>
#include <array>
#include <span>

namespace elastic::testing {
namespace {

constexpr std::size_t kQueued = 3;
constexpr std::size_t kUnits = 3;
// Half of the SMs can saturate memory.
constexpr double kMemoryPerSm = 2;
constexpr double kSpeedOfLoop = 0.99;

}  // namespace

GpuModel::GpuModel(std::vector<ModelStream> streams, double noise, std::uint32_t seed)
    : plan_(streams.size()), random_(seed), length_(1, noise) {
  for (ModelStream& sequence : streams) {
    turns_.push_back(queues_.size());
    queues_.push_back({std::move(sequence)});
    top_up(turns_.back());
  }
}

void GpuModel::top_up(std::size_t stream) {
  Queue& queue = queues_[stream];
  while (queue.launches.size() < kQueued) {
    const ModelKernel& kernel = queue.sequence[queue.launched++ % queue.sequence.size()];
    queue.launches.push_back({kernel, plan_[stream], kernel.alone * std::max(0.1, length_(random_))});
  }
}

device::Share GpuModel::share_of(std::size_t stream) const {
  const plan::Assignment& queued = queues_[stream].launches.front().assignment;
  if (queued.is_confined() || (queued.is_elastic() && queued.exact)) return queued.share;
  return queued.is_elastic() && plan_[stream].is_elastic() ? plan_[stream].share : device::whole_gpu(kSms);
}

/// Launches start in turn for as long as they find their seats. Those that need one unit share it by their demands.
std::vector<double> GpuModel::speeds() const {
  std::array<double, kSms> taken{};
  std::array<std::array<double, kUnits>, kSms> demands{};
  std::vector<double> demand_of(queues_.size());
  for (const std::size_t stream : turns_) {
    const ModelKernel& kernel = queues_[stream].launches.front().kernel;
    const device::Share share = share_of(stream);
    const double seats = device::seats_for(share.of_each, kernel.occupancy);
    const auto sms = std::span(taken).subspan(share.first_sm, share.sms);
    if (std::ranges::max(sms) + seats / kernel.occupancy > 1.001) break;
    demand_of[stream] = std::min(1.0, seats / kernel.seats_to_saturate);
    for (std::size_t sm = share.first_sm; sm < share.first_sm + share.sms; ++sm) {
      taken[sm] += seats / kernel.occupancy;
      demands[sm][static_cast<std::size_t>(kernel.unit)] += demand_of[stream];
    }
  }
  std::vector<double> speeds(queues_.size());
  const auto unit_of = [&](std::size_t stream) { return queues_[stream].launches.front().kernel.unit; };
  double of_memory = 0;
  for (std::size_t stream = 0; stream < queues_.size(); ++stream) {
    const device::Share share = share_of(stream);
    for (std::size_t sm = share.first_sm; sm < share.first_sm + share.sms && demand_of[stream] > 0; ++sm) {
      speeds[stream] +=
          demand_of[stream] / std::max(1.0, demands[sm][static_cast<std::size_t>(unit_of(stream))]) / kSms;
    }
    if (unit_of(stream) == Unit::memory) of_memory += speeds[stream] *= kMemoryPerSm;
  }
  for (std::size_t stream = 0; stream < queues_.size(); ++stream) {
    if (unit_of(stream) == Unit::memory) speeds[stream] /= std::max(1.0, of_memory);
    if (queues_[stream].launches.front().assignment.is_elastic()) speeds[stream] *= kSpeedOfLoop;
  }
  return speeds;
}

GpuModel::Finished GpuModel::step() {
  const std::vector<double> speed = speeds();
  const auto time_left = [&](std::size_t stream) {
    return speed[stream] > 0 ? queues_[stream].launches.front().left / speed[stream] : GpuTime::max();
  };
  const std::size_t first = std::ranges::min(turns_, {}, time_left);
  const GpuTime passed = time_left(first);
  now_ += passed;
  for (const std::size_t stream : turns_) {
    GpuTime& left = queues_[stream].launches.front().left;
    left = std::max(GpuTime(0), left - passed * speed[stream]);
  }
  const Launch ended = queues_[first].launches.front();
  queues_[first].launches.pop_front();
  top_up(first);
  std::erase(turns_, first);
  turns_.push_back(first);
  return {first, ended.kernel.alone, ended.assignment};
}

}  // namespace elastic::testing
