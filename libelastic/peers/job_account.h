#pragma once

#include <sys/types.h>

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "peers/shared_memory.h"
#include "support/file_descriptor.h"

namespace elastic::peers {

/// What keeps a tenant to its share of a GPU's time, in ticks of the steady clock.
struct Rests {
  Word due{0};         ///< When all its work so far is made up for.
  Word end{0};         ///< Of the latest rest.
  Word entered{0};     ///< When a launch last got in outside a rest.
  Word lag{0};         ///< By which the latest turn began late. The next rest is shorter by that.
  Word is_resting{0};  ///< From the beginning of a rest until that of the next turn.
};

/// What the processes of one job have taken of one GPU. Each holds a record lock on its place in the file, so the part
/// of one that has died is known to be free. No process ever waits for another, which may be stopped.
class JobAccount {
 public:
  static constexpr std::size_t kMostProcesses = 500;

  /// For a process that shares with no other.
  JobAccount();
  static Result<std::unique_ptr<JobAccount>> open(const std::string& folder, std::string_view job,
                                                  std::string_view gpu);

  /// Fails if the job would then have more than `limit`, or has too many processes.
  bool take(std::uint64_t bytes, std::uint64_t limit);
  void give_back(std::uint64_t bytes);
  /// By all its living processes.
  std::uint64_t taken_bytes();
  Rests& rests() { return memory_->rests; }
  /// For noting when the job has had work there. None if it is only this process.
  std::span<Word> busy_words() { return std::span(memory_->busy).first(file_ ? kBusyWords : 0); }

 private:
  static constexpr std::size_t kBusyWords = 4096;

  struct Memory {
    Word takings;  ///< Counts them, so that two cannot both take the last room.
    Rests rests;
    std::array<Word, kMostProcesses> bytes;
    std::array<Word, kBusyWords> busy;
  };

  JobAccount(Memory* memory, FileDescriptor file) : memory_(memory), file_(std::move(file)) {}

  bool set_lock(std::size_t place, short kind) const;
  bool has_place();
  void clear_places_of_the_dead();
  std::uint64_t sum() const;

  std::unique_ptr<Memory> own_memory_;
  Memory* const memory_;
  const FileDescriptor file_;
  std::mutex mutex_;
  std::size_t place_ = 0;
  pid_t owner_ = 0;  ///< Of the place. A forked child inherits no lock.
};

}  // namespace elastic::peers
