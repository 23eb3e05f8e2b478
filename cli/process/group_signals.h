#pragma once

#include <sys/signalfd.h>
#include <sys/types.h>

#include "support/file_descriptor.h"

namespace elastic::cli {

/// Tells a signal for the whole process group from one for this process alone. The kernel does not, so a second process
/// sleeps in the group, and is asked whether it got the signal too.
class GroupSignals {
 public:
  /// While the signals are blocked.
  GroupSignals();
  GroupSignals(const GroupSignals&) = delete;
  GroupSignals& operator=(const GroupSignals&) = delete;
  ~GroupSignals();

  /// Once for each signal that this process takes. False if it cannot be told.
  bool include(const signalfd_siginfo& signal);

 private:
  FileDescriptor channel_;
  pid_t member_ = -1;
};

}  // namespace elastic::cli
