#include "peers/job_account.h"

#include <fcntl.h>
#include <unistd.h>

#include <ctime>
#include <limits>

#include "prepare/digest.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"

namespace elastic::peers {

namespace {

constexpr std::string_view kPrefix = "job-1-";

/// By another process. Empty if that cannot be told.
std::optional<bool> is_locked(const FileDescriptor& file) {
  struct flock probe {};
  probe.l_type = F_WRLCK;
  if (!file || ::fcntl(file.get(), F_GETLK, &probe) != 0) return std::nullopt;
  return probe.l_type != F_UNLCK;
}

/// No process knows that it is its job's last. Closing a file ends this process's locks on it, so this comes first.
void remove_those_of_old_jobs(const std::string& folder) {
  constexpr time_t kDay = 24 * 60 * 60;
  for (const std::string& name : names_in(folder)) {
    const std::string path = concat(folder, '/', name);
    const FileDescriptor file(name.starts_with(kPrefix) ? ::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW) : -1);
    struct stat status {};
    if (is_locked(file) == false && ::fstat(file.get(), &status) == 0 && status.st_mtime + kDay < ::time(nullptr))
      ::unlink(path.c_str());
  }
}

}  // namespace

JobAccount::JobAccount() : own_memory_(std::make_unique<Memory>()), memory_(own_memory_.get()) {}

Result<std::unique_ptr<JobAccount>> JobAccount::open(const std::string& folder, std::string_view job,
                                                     std::string_view gpu) {
  const Result<std::string> own = open_private_folder(folder);
  if (!own) return own.error();
  static std::once_flag removed;
  std::call_once(removed, remove_those_of_old_jobs, *own);
  const std::string path = concat(*own, '/', kPrefix, prepare::digest_of({job, gpu}));
  const Result<void*> memory = map_file(path, sizeof(Memory));
  if (!memory) return memory.error();
  FileDescriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  if (!is_locked(file).has_value()) return system_error("lock", path);
  std::unique_ptr<JobAccount> account(new JobAccount(static_cast<Memory*>(*memory), std::move(file)));
  account->has_place();
  return account;
}

bool JobAccount::set_lock(std::size_t place, short kind) const {
  struct flock lock {
    .l_type = kind, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(place), .l_len = 1
  };
  return ::fcntl(file_.get(), F_SETLK, &lock) == 0;
}

bool JobAccount::has_place() {
  if (!file_ || owner_ == ::getpid()) return true;
  for (place_ = 0; place_ < kMostProcesses; ++place_) {
    if (!set_lock(place_, F_WRLCK)) continue;
    memory_->bytes[place_] = 0;
    owner_ = ::getpid();
    return true;
  }
  log::insist_once("job",
                   concat("the job has more than ", kMostProcesses, " processes on a GPU, so this one gets no memory"));
  return false;
}

void JobAccount::clear_places_of_the_dead() {
  for (std::size_t place = 0; file_ && place < kMostProcesses; ++place) {
    if (memory_->bytes[place] == 0 || (place == place_ && owner_ == ::getpid()) || !set_lock(place, F_WRLCK)) continue;
    memory_->bytes[place] = 0;
    set_lock(place, F_UNLCK);
  }
}

std::uint64_t JobAccount::sum() const {
  constexpr std::uint64_t kMostOfOne = std::numeric_limits<std::uint64_t>::max() / kMostProcesses;
  std::uint64_t bytes = 0;
  for (std::size_t place = 0; place < (file_ ? kMostProcesses : 1); ++place)
    bytes += std::min(memory_->bytes[place].load(), kMostOfOne);
  return bytes;
}

bool JobAccount::take(std::uint64_t bytes, std::uint64_t limit) {
  const std::lock_guard lock(mutex_);
  if (bytes > limit || !has_place()) return false;
  for (;;) {
    std::uint64_t takings = memory_->takings;
    if (sum() > limit - bytes) {
      clear_places_of_the_dead();
      if (sum() > limit - bytes) return false;
    }
    memory_->bytes[place_] += bytes;
    if (memory_->takings.compare_exchange_strong(takings, takings + 1)) return true;
    memory_->bytes[place_] -= bytes;
  }
}

void JobAccount::give_back(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  memory_->bytes[place_] -= bytes;
}

std::uint64_t JobAccount::taken_bytes() {
  const std::lock_guard lock(mutex_);
  clear_places_of_the_dead();
  return sum();
}

}  // namespace elastic::peers
