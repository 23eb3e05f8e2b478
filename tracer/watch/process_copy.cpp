#include "watch/process_copy.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "emulate/heap.h"
#include "support/file_descriptor.h"

namespace elastic::tracer {
namespace {

/// A sample counts its instructions, so only a fault of ours takes this long.
constexpr unsigned kDeadlineSeconds = 60;

/// Only in a copy.
const Mappings* copied = nullptr;

void* pointer(Address address) { return reinterpret_cast<void*>(address); }

/// A store to shared memory, such as a mapped file, gets a private page. Any other fault ends the copy.
void on_fault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  const Address page = reinterpret_cast<Address>(fault->si_addr) / kPageBytes * kPageBytes;
  const Mapping* mapping = copied->at(page);
  if (fault->si_signo != SIGSEGV || fault->si_code != SEGV_ACCERR || mapping == nullptr || !mapping->is_shared ||
      !mapping->is_writable) {
    ::_exit(1);
  }
  std::array<char, kPageBytes> bytes;
  std::memcpy(bytes.data(), pointer(page), kPageBytes);
  constexpr int kOwnPage = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  if (::mmap(pointer(page), kPageBytes, PROT_READ | PROT_WRITE, kOwnPage, -1, 0) == MAP_FAILED) ::_exit(1);
  std::memcpy(pointer(page), bytes.data(), kPageBytes);
}

void shut_off(const Mappings& mappings) {
  copied = &mappings;
  use_own_heap();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  sigset_t handled;
  ::sigemptyset(&handled);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM}) {
    ::sigaction(signal, &action, nullptr);
    ::sigaddset(&handled, signal);
  }
  ::sigprocmask(SIG_UNBLOCK, &handled, nullptr);
  ::alarm(kDeadlineSeconds);
  for (const Mapping& mapping : mappings.all()) {
    if (!mapping.is_shared || !mapping.is_writable) continue;
    // Some memory, such as a device's, is not passed on to a copy at all.
    if (::mprotect(pointer(mapping.start), mapping.bytes(), PROT_READ) != 0 && errno != ENOMEM) ::_exit(1);
  }
}

Sample failed_by(int error) {
  Sample sample{Fault::no_copy};
  std::snprintf(sample.detail.data(), sample.detail.size(), "%s", std::strerror(error));
  return sample;
}

[[noreturn]] void become_copy(const Subject& subject, const Mappings& mappings, int answer) {
  shut_off(mappings);
  Sample sample;
  try {
    sample = sample_of(subject, mappings);
  } catch (const std::bad_alloc&) {
    sample = failed_by(ENOMEM);
  }
  ::_exit(::write(answer, &sample, sizeof sample) < 0 ? 1 : 0);
}

/// Copying a process protects its pages. The faults that undo that would count as the region's time.
void make_writable_again(const Mappings& mappings) {
  const FileDescriptor states(::open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  std::vector<std::uint64_t> pages(1 << 13);
  // Memory that was only read is the system's page of zeros, and must stay that.
  const auto is_own = [](std::uint64_t state) { return (state >> 56 & 1) != 0; };
  for (const Mapping& mapping : mappings.all()) {
    if (!mapping.is_anonymous || !mapping.is_writable || mapping.is_shared) continue;
    for (Address start = mapping.start; start < mapping.end; start += pages.size() * kPageBytes) {
      const Address wanted = std::min<Address>(pages.size(), (mapping.end - start) / kPageBytes);
      const ssize_t got =
          ::pread(states.get(), pages.data(), wanted * sizeof pages[0], start / kPageBytes * sizeof pages[0]);
      if (got <= 0) break;
      const auto end = pages.begin() + got / sizeof pages[0];
      for (auto first = pages.begin(); (first = std::find_if(first, end, is_own)) != end;) {
        const auto last = std::find_if_not(first, end, is_own);
        ::madvise(pointer(start + (first - pages.begin()) * kPageBytes), (last - first) * kPageBytes,
                  MADV_POPULATE_WRITE);
        first = last;
      }
    }
  }
}

}  // namespace

Sample sample_in_a_copy(const Subject& subject) {
  std::array ends = {-1, -1};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return failed_by(errno);
  const FileDescriptor answers(ends[0]);
  const FileDescriptor answer(ends[1]);
  const Mappings mappings;
  // The copy could not tell which memory is shared.
  if (mappings.all().empty()) return failed_by(errno);
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  // Unlike fork, this runs none of the program's handlers, and its wait and SIGCHLD see no child.
  const auto copy = static_cast<pid_t>(::syscall(SYS_clone, 0, nullptr, nullptr, nullptr, 0));
  if (copy == 0) become_copy(subject, mappings, answer.get());
  const int error = errno;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (copy < 0) return failed_by(error);
  while (::waitpid(copy, nullptr, __WCLONE) < 0 && errno == EINTR) {
  }
  make_writable_again(mappings);
  Sample sample;
  return ::read(answers.get(), &sample, sizeof sample) == sizeof sample ? sample : Sample{Fault::crashed};
}

bool is_in_a_copy() { return copied != nullptr; }

}  // namespace elastic::tracer
