#include "watch/regions.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "support/file_descriptor.h"
#include "support/text.h"
#include "watch/process_copy.h"

namespace elastic::tracer {
namespace {

using Clock = std::chrono::steady_clock;

// Samples may take twice the program's own time, and so much more for all regions and for each.
constexpr double kPauseForEachSecond = 2;
constexpr double kSpareSeconds = 12;
constexpr double kSpareSecondsOfRegion = 1.5;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

struct Region {
  RegionRecord* record = nullptr;
  std::uint64_t next_sampled_call = 0;
  Pretence pretence = Pretence::any_thread;
};

struct Process {
  std::mutex mutex;
  std::unordered_map<const void*, Region> regions;
  Clock::time_point start = Clock::now();
  double paused_seconds = 0;
  int running_regions = 0;

  bool has_time() const {
    return paused_seconds < kSpareSeconds + kPauseForEachSecond * (seconds_since(start) - paused_seconds);
  }
};

/// Never destroyed. A child of the program starts with its own.
Process* process = nullptr;
/// Read at once, since a program may clear its variables.
std::array<char, PATH_MAX> folder{};

[[gnu::constructor]] void begin() {
  if (const char* path = std::getenv(kFolderVariable)) std::snprintf(folder.data(), folder.size(), "%s", path);
  constexpr auto kRenew = [] { process = new Process; };
  kRenew();
  ::pthread_atfork(nullptr, nullptr, kRenew);
}

RegionRecord* new_record(const Origin& origin) {
  std::string path = concat(folder.data(), "/XXXXXX");
  const FileDescriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (file) errno = ::posix_fallocate(file.get(), 0, sizeof(RegionRecord));
  void* memory = errno != 0 ? MAP_FAILED
                            : ::mmap(nullptr, sizeof(RegionRecord), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) {
    std::fprintf(stderr, "elastic: cannot record a region in %s: %s\n", folder.data(), std::strerror(errno));
    return nullptr;
  }
  auto* record = new (memory) RegionRecord{.process = ::getpid(), .began_at = seconds_since({})};
  if (origin.source != nullptr) std::snprintf(record->source.data(), record->source.size(), "%s", origin.source);
  Dl_info info{};
  link_map* object = nullptr;
  if (::dladdr1(origin.body, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return record;
  static_assert(sizeof record->object >= PATH_MAX);
  if (::realpath(*object->l_name == '\0' ? "/proc/self/exe" : object->l_name, record->object.data()) == nullptr)
    record->object = {};
  record->body = reinterpret_cast<Address>(origin.body) - object->l_addr;
  record->caller = reinterpret_cast<Address>(origin.caller) - 1 - object->l_addr;
  return record;
}

bool is_due(const Region& region) {
  const RegionRecord& record = *region.record;
  if (record.calls == 0) return true;
  return record.calls >= region.next_sampled_call && record.sample_count < record.samples.size() &&
         process->has_time() && record.paused_seconds < kSpareSecondsOfRegion + kPauseForEachSecond * record.seconds;
}

/// Null if it fails.
Sample* take_sample(Region& region, Subject& subject) {
  const Clock::time_point start = Clock::now();
  RegionRecord& record = *region.record;
  subject.is_hurried = !process->has_time();
  Sample sample;
  for (subject.pretence = region.pretence;; subject.pretence = Pretence(static_cast<int>(subject.pretence) + 1)) {
    sample = sample_in_a_copy(subject);
    if (sample.fault != Fault::crashed || subject.pretence == Pretence::none) break;
  }
  if (sample.fault == Fault::none) region.pretence = subject.pretence;
  sample.call = record.calls;
  // Calls are sampled ever more seldom, since it is unknown how many will come.
  region.next_sampled_call = record.calls + 1 + record.calls / 2;
  record.paused_seconds += seconds_since(start);
  process->paused_seconds += seconds_since(start);
  if (sample.fault == Fault::none) return &(record.samples[record.sample_count++] = sample);
  record.failure = sample;
  return nullptr;
}

}  // namespace

WatchedCall::WatchedCall(const Runtime& runtime, const Origin& origin, Subject subject) {
  // Another library's constructor may run before ours.
  if (process == nullptr || folder[0] == '\0' || runtime.level() > 0) return;
  const int programs_error = errno;
  std::unique_lock lock(process->mutex);
  const auto [place, is_new] = process->regions.try_emplace(origin.body);
  Region& region = place->second;
  if (is_new) region.record = new_record(origin);
  record_ = region.record;
  if (record_ != nullptr) {
    if (subject.threads == 0) subject.threads = runtime.most_threads();
    subject.answers = &runtime.answers;
    subject.runtime = reinterpret_cast<Address>(runtime.level);
    record_->threads = std::max(record_->threads, static_cast<double>(subject.threads));
    const bool is_sampled = is_due(region);
    if (is_sampled) sample_ = take_sample(region, subject);
    ++record_->calls;
    ++process->running_regions;
    lock.unlock();
    // Starting a team, or waking one that the pause has put to sleep, is not this region's time.
    if (is_sampled && runtime.hooked.at("GOMP_parallel") != nullptr)
      runtime.call(
          "GOMP_parallel", +[](void*) {}, nullptr, subject.threads, 0U);
  }
  errno = programs_error;
  start_ = Clock::now();
}

WatchedCall::~WatchedCall() {
  if (record_ == nullptr) return;
  const double seconds = seconds_since(start_);
  const std::lock_guard lock(process->mutex);
  // Regions that other threads run at the same time share it.
  record_->seconds += seconds / std::max(1, process->running_regions--);
  record_->ended_at = seconds_since({});
  if (sample_ == nullptr) return;
  sample_->seconds = seconds;
  // A sample ends after some barriers, and one thread alone may leave a solver's loop at another time than a team.
  const double more_phases = static_cast<double>(1 + barriers - barriers_before_) / sample_->features.phases;
  scale(sample_->features, predict::Growth::work, more_phases);
  scale(sample_->features, predict::Growth::depth, more_phases);
}

}  // namespace elastic::tracer
