#pragma once

#include <cuda.h>

#include <array>
#include <vector>

#include "device/launch_record.h"
#include "launch/gate/call.h"
#include "registry/kernel.h"
#include "registry/stream.h"

namespace elastic::launch {

/// The program's call, redirected to a rewritten form.
class Submission {
 public:
  /// `pointers` is scratch space that outlives this.
  Submission(const Call& call, const Conditions& conditions, const registry::Form& form, std::vector<void*>& pointers);
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;

  /// Whether the call's arguments are those that the kernel takes.
  bool has_arguments() const { return has_arguments_; }

  /// The first priority that the launch is given counts, beginning with the program's.
  void set_priority(int priority) { attributes_.add_priority(priority); }
  /// For a launch of which parts run in streams of ours. Needs the stream's order held.
  void inherit_from(const registry::Stream& stream) {
    attributes_.add(stream.inherited);
    set_priority(stream.priority);
  }
  const Attributes& attributes() const { return attributes_; }

  CUresult submit(const device::LaunchRecord& record, const registry::Shape& physical, CUstream stream);

 private:
  CUfunction function_;
  std::vector<void*>& pointers_;
  bool has_arguments_;
  device::LaunchRecord record_{};
  Attributes attributes_;
};

/// A call's arguments, kept beyond it.
class SavedArguments {
 public:
  /// False if they are not what the kernel takes.
  bool save(const Call& call, const registry::Form& form);
  bool is_empty() const { return pointers_.empty(); }

  /// As a launch takes them. The original kernel reads no record.
  void** with(device::LaunchRecord* record) {
    pointers_.back() = record;
    return pointers_.data();
  }

 private:
  std::vector<char> bytes_;
  std::vector<void*> pointers_;
};

/// Gives the kernel's forms the shared-memory carve-out that the program last chose for the original.
void mirror_carveout(registry::Kernel& kernel, int percent);

}  // namespace elastic::launch
