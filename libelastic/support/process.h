#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace elastic {

/// As an MPI launcher, torchrun or Slurm gives it.
std::optional<std::uint64_t> mpi_rank();

/// Slurm's id of the job, or the name of the Kubernetes pod; empty under neither.
std::string schedulers_job();

/// This process's command line.
std::vector<std::string> own_command();
/// Empty if it cannot be read.
std::vector<std::string> command_of_process(std::uint64_t pid);

/// This process's open file descriptors, and one that was open only to list them.
std::vector<int> open_descriptors();

/// Tells a process from a later one with its id. Empty if it has ended.
std::optional<std::uint64_t> start_ticks_of(std::uint64_t pid);

}  // namespace elastic
