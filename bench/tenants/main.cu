// Runs groups of tenants, each on a thread and a stream of its own. bench/run.py drives it.
//   tenants                            prints "SUITE NAME" for each
//   tenants --gpu                      prints the GPU's SMs and name
//   tenants WARM_UP SECONDS RUN...     prints each RUN, then each of its tenants' steps a second and checksum
// RUN is a or a+b+..., then perhaps ^I for a high priority on the I-th, or for a pair @N for green contexts with N SMs
// for a.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <future>
#include <latch>
#include <sstream>
#include <vector>

#include "green.cuh"
#include "tenant.cuh"

namespace {

using Seconds = std::chrono::duration<double>;

[[noreturn]] void refuse(const std::string& problem) {
  std::fprintf(stderr, "tenants: %s\n", problem.c_str());
  std::exit(2);
}

double number_in(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !(number >= 0 && number <= 3600)) refuse(text + " is no number from 0 to 3600");
  return number;
}

__global__ void add_up(const unsigned* words, std::size_t count, unsigned* total) {
  unsigned sum = 0;
  for (std::size_t i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    sum += scramble(words[i] ^ scramble(static_cast<unsigned>(i)));
  }
  atomicAdd(total, sum);
}

unsigned checksum_of(const Tenant& tenant) {
  static unsigned* const total = random_array<unsigned>(1);
  unsigned sum = 0;
  check(cudaMemset(total, 0, sizeof sum));
  add_up<<<1024, kThreads>>>(static_cast<const unsigned*>(tenant.output), tenant.words, total);
  check(cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost));
  return sum;
}

// Counts the steps that end in the measured time, with a few always queued. A tenant that is starved of even two
// counts as one step in the whole run.
double steps_per_second(const Tenant& tenant, cudaStream_t stream, Seconds warm_up, Seconds duration,
                        std::latch& start) {
  constexpr std::size_t kQueued = 4;
  std::array<cudaEvent_t, kQueued> ends{};
  for (cudaEvent_t& end : ends) end = new_event();
  start.arrive_and_wait();
  const auto begin = std::chrono::steady_clock::now();
  std::vector<Seconds> counted;
  for (std::size_t step = 0;; ++step) {
    tenant.step(stream);
    check(cudaEventRecord(ends[step % kQueued], stream));
    check(cudaEventSynchronize(ends[(step + 1) % kQueued]));
    const Seconds now = std::chrono::steady_clock::now() - begin;
    if (now > warm_up + duration) break;
    if (now >= warm_up && step + 1 >= kQueued) counted.push_back(now);
  }
  // The last step starts from a cleared output, so that a skipped block shows.
  check(cudaMemsetAsync(tenant.output, 0, tenant.words * sizeof(unsigned), stream));
  tenant.step(stream);
  check(cudaStreamSynchronize(stream));
  check(cudaGetLastError());
  for (cudaEvent_t end : ends) check(cudaEventDestroy(end));
  if (counted.size() < 2) return 1 / (warm_up + duration).count();
  const Seconds span = counted.back() - counted.front();
  return span < duration / 2 ? counted.size() / duration.count() : (counted.size() - 1) / span.count();
}

std::vector<const Tenant*> tenants_in(const std::string& names) {
  static std::map<std::string, Tenant> made;
  std::vector<const Tenant*> group;
  std::istringstream parts(names);
  for (std::string name; std::getline(parts, name, '+');) {
    if (!makers().contains(name)) refuse("there is no tenant called " + name);
    if (!made.contains(name)) made.emplace(name, makers().at(name).make());
    if (std::ranges::count(group, &made.at(name)) != 0) refuse(name + " can be in a group only once");
    group.push_back(&made.at(name));
  }
  return group;
}

std::vector<cudaStream_t> streams_for(std::size_t count, const std::string& suffix) {
  const auto number = suffix.empty() ? 0U : static_cast<unsigned>(number_in(suffix.substr(1)));
  if (suffix.starts_with('@')) {
    static std::map<unsigned, std::array<cudaStream_t, 2>> by_sms;
    if (count != 2) refuse("green contexts are for pairs");
    if (!by_sms.contains(number)) by_sms[number] = green_streams(number);
    return {by_sms[number].begin(), by_sms[number].end()};
  }
  std::vector<cudaStream_t> streams(count);
  for (std::size_t i = 0; i < count; ++i) streams[i] = new_stream(!suffix.empty() && i == number ? -1 : 0);
  return streams;
}

void measure(const std::string& run, Seconds warm_up, Seconds duration) {
  const std::size_t suffix = std::min(run.find_first_of("@^"), run.size());
  const std::vector<const Tenant*> group = tenants_in(run.substr(0, suffix));
  const std::vector<cudaStream_t> streams = streams_for(group.size(), run.substr(suffix));
  std::latch start(static_cast<std::ptrdiff_t>(group.size()));
  std::vector<std::future<double>> rates;
  for (std::size_t i = 0; i < group.size(); ++i) {
    rates.push_back(std::async(std::launch::async,
                               [&, i] { return steps_per_second(*group[i], streams[i], warm_up, duration, start); }));
  }
  for (const auto& rate : rates) rate.wait();
  std::printf("%s", run.c_str());
  for (std::size_t i = 0; i < group.size(); ++i) std::printf(" %.3f %08x", rates[i].get(), checksum_of(*group[i]));
  std::printf("\n");
  std::fflush(stdout);
  if (run.find('@') != std::string::npos) return;
  for (cudaStream_t stream : streams) check(cudaStreamDestroy(stream));
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.empty()) {
    for (const auto& [name, maker] : makers()) std::printf("%s %s\n", maker.suite, name.c_str());
  } else if (words[0] == "--gpu") {
    cudaDeviceProp gpu{};
    check(cudaGetDeviceProperties(&gpu, 0));
    std::printf("%d %s\n", gpu.multiProcessorCount, gpu.name);
  } else {
    if (words.size() < 3) refuse("usage: tenants [--gpu | WARM_UP SECONDS RUN...]");
    for (std::size_t i = 2; i < words.size(); ++i)
      measure(words[i], Seconds(number_in(words[0])), Seconds(number_in(words[1])));
  }
}
