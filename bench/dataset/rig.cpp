#include "rig.h"

#include <algorithm>
#include <cstring>

namespace dataset {

Rig::Rig(std::span<const Job> jobs, bool uses_gpu) {
  Arrays<std::size_t> capacity{1, 1, 1};
  for (const Job& job : jobs) {
    const Arrays<std::size_t> bytes = job.bytes();
    capacity = {std::max(capacity.a, bytes.a), std::max(capacity.b, bytes.b), std::max(capacity.out, bytes.out)};
  }
  if (uses_gpu) {
    gpu.emplace(capacity);
    nvml_.emplace();
  }
  arrays_ = {allocate(capacity.a), allocate(capacity.b), allocate(capacity.out)};
  expected_ = plain_memory_.emplace_back(capacity.out).data();
}

void* Rig::allocate(std::size_t bytes) {
  return gpu ? gpu->allocate_pinned(bytes) : plain_memory_.emplace_back(bytes).data();
}

void Rig::load(const Job& job, int lane) {
  job.kernel->fill_inputs(arrays_, job.size);
  if (!gpu) return;
  gpu->send_inputs(lane, job, arrays_);
  gpu->wait();
}

void Rig::fetch_fresh_results(const Job& job, const Part& part) {
  gpu->clear_output(0, job);
  gpu->launch(0, job, part);
  gpu->fetch_output(0, job, arrays_.out);
  gpu->wait();
}

bool Rig::results_agree(const Job& job) {
  std::memset(expected_, 0, job.bytes().out);
  job.kernel->run_on_cpu({arrays_.a, arrays_.b, expected_}, job.size, Order::parallel);
  if (gpu) {
    fetch_fresh_results(job, {});
  } else {
    std::memset(arrays_.out, 0, job.bytes().out);
    job.kernel->run_on_cpu(arrays_, job.size, Order::reversed);
  }
  return job.kernel->agree(expected_, arrays_.out, job.size);
}

bool Rig::rewritten_results_agree(const Job& job) {
  fetch_fresh_results(job, elastic_size{.share = 0.5});
  return job.kernel->agree(expected_, arrays_.out, job.size);
}

void Rig::run_on_cpu(const Job& job) { job.kernel->run_on_cpu(arrays_, job.size, Order::parallel); }

void Rig::offload(const Job& job) {
  gpu->send_inputs(0, job, arrays_);
  gpu->launch(0, job);
  gpu->fetch_output(0, job, arrays_.out);
  gpu->wait();
}

double Rig::kernel_seconds(const Job& job, const Part& part, int lane) {
  const auto mean_of = [&](int launches) {
    gpu->mark(lane, 0);
    for (int launch = 0; launch < launches; ++launch) gpu->launch(lane, job, part);
    gpu->mark(lane, 1);
    gpu->wait();
    return std::max(gpu->seconds_to_mark(lane, 1, lane), Gpu::kEventSeconds) / launches;
  };
  constexpr double kBatchSeconds = 2e-3;
  constexpr double kMostLaunches = 50;
  const double once = mean_of(1);
  const int launches = static_cast<int>(std::clamp(kBatchSeconds / once, 1.0, kMostLaunches));
  return std::min({once, mean_of(launches), mean_of(launches)});
}

std::optional<double> Rig::cpu_watts(const Job& job) {
  return watts_during([&] { run_on_cpu(job); }, [this] { return rapl_.joules(); });
}

std::optional<double> Rig::gpu_watts(const Work& work) {
  return watts_during(work, [this, uuid = gpu->uuid()] { return nvml_->joules_of(uuid); });
}

}  // namespace dataset
