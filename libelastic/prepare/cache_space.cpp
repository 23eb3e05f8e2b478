#include "prepare/cache_space.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <tuple>
#include <vector>

#include "prepare/digest.h"
#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/text.h"

namespace elastic::prepare {
namespace {

// The tally has one byte for each block in use. Appending is atomic, so processes keep count together with no lock,
// and only one that finds the count over the limit lists the folder. That also sets the count right.
constexpr std::uint64_t kBlockBytes = 4096;

constexpr std::chrono::hours kAbandonedAfter{1};

struct Stored {
  timespec last_use;
  std::uint64_t blocks;
  std::string path;
};

std::uint64_t blocks_for(std::uint64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes; }

/// Eviction frees a tenth of the limit, so that the next is far off.
std::uint64_t blocks_after_eviction(std::uint64_t limit_bytes) {
  return (limit_bytes - limit_bytes / 10) / kBlockBytes;
}

/// The entries, least recently used first. What killed processes left half written is removed on the way.
std::vector<Stored> list_entries(const std::string& folder) {
  using Clock = std::chrono::system_clock;
  const std::time_t abandoned_before = Clock::to_time_t(Clock::now() - kAbandonedAfter);
  std::vector<Stored> entries;
  for (const std::string& name : names_in(folder)) {
    std::string path = concat(folder, '/', name);
    struct stat status {};
    if (!is_entry_name(name) || ::lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    if (name.ends_with(kEntryExtension)) {
      entries.push_back({status.st_mtim, blocks_for(static_cast<std::uint64_t>(status.st_size)), std::move(path)});
    } else if (status.st_mtim.tv_sec < abandoned_before) {
      ::unlink(path.c_str());
    }
  }
  std::ranges::sort(entries, {}, [](const Stored& e) { return std::pair(e.last_use.tv_sec, e.last_use.tv_nsec); });
  return entries;
}

/// Gives the blocks that stay in use.
std::uint64_t evict(const std::string& folder, std::uint64_t limit_bytes) {
  const std::vector<Stored> entries = list_entries(folder);
  std::uint64_t blocks = 0;
  for (const Stored& entry : entries) blocks += entry.blocks;
  for (const Stored& entry : entries) {
    if (blocks <= blocks_after_eviction(limit_bytes)) break;
    ::unlink(entry.path.c_str());
    blocks -= entry.blocks;
  }
  return blocks;
}

/// False if the folder must be listed: the count is over the limit, or there is none.
bool add_to_tally(const FileDescriptor& tally, std::uint64_t blocks, std::uint64_t limit_bytes) {
  struct stat status {};
  if (!tally || ::fstat(tally.get(), &status) != 0 || status.st_size == 0) return false;
  const std::uint64_t total = static_cast<std::uint64_t>(status.st_size) + blocks;
  if (total > limit_bytes / kBlockBytes || !fits_file_size_limit(total)) return false;
  const std::string marks(blocks, '\0');
  return ::write(tally.get(), marks.data(), marks.size()) == static_cast<ssize_t>(marks.size());
}

}  // namespace

bool is_entry_name(std::string_view name, std::string_view extension) {
  if (!starts_with_digest(name)) return false;
  name.remove_prefix(kDigestLength);
  return name == extension || (name.starts_with(concat(extension, '.')) && name.ends_with(".tmp"));
}

bool is_worth_keeping(std::uint64_t bytes, std::uint64_t limit_bytes) {
  return blocks_for(bytes) <= blocks_after_eviction(limit_bytes);
}

void count_new_entry(const std::string& folder, std::uint64_t bytes, std::uint64_t limit_bytes) {
  const FileDescriptor tally(::open(concat(folder, '/', kTallyName).c_str(),
                                    O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                                    S_IRUSR | S_IWUSR));
  if (add_to_tally(tally, blocks_for(bytes), limit_bytes)) return;
  const std::uint64_t blocks = evict(folder, limit_bytes);
  // If this fails, the next store lists the folder again.
  if (tally && fits_file_size_limit(blocks)) std::ignore = ::ftruncate(tally.get(), static_cast<off_t>(blocks));
}

}  // namespace elastic::prepare
