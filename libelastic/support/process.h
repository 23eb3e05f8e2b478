#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace elastic {

/// As an MPI launcher, torchrun or Slurm gives it.
std::optional<std::uint64_t> mpi_rank();

/// This process's command line.
std::vector<std::string> own_command();

/// Tells a process from a later one with its id. Empty if it has ended.
std::optional<std::uint64_t> start_ticks_of(std::uint64_t pid);

}  // namespace elastic
