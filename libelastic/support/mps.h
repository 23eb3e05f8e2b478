#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "support/file_descriptor.h"

// What the library and the command both know of NVIDIA's MPS control daemon.
namespace elastic::mps {

inline constexpr const char* kControlProgram = "nvidia-cuda-mps-control";
inline constexpr const char* kPipeVariable = "CUDA_MPS_PIPE_DIRECTORY";
inline constexpr const char* kDefaultPipeFolder = "/tmp/nvidia-mps";
/// In the pipe folder. A daemon has a record lock on it.
inline constexpr const char* kDaemonLock = "/control_lock";

/// The daemon that has locked this file. 0 if there is none, or if it has no id in this process's PID namespace.
pid_t daemon_holding(const FileDescriptor& lock);

/// The lines of the control program's answer that are numbers.
std::vector<std::uint64_t> numbers_in(std::string_view answer);

}  // namespace elastic::mps
