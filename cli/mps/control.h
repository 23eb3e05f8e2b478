#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/mps.h"
#include "support/result.h"

// NVIDIA's MPS control daemon, known by its pipe folder. Every call takes a bounded time.
namespace elastic::cli::mps {

using elastic::mps::kControlProgram;
using elastic::mps::kPipeVariable;

/// Its socket outlives a daemon, so that alone tells nothing.
enum class Health : std::uint8_t { absent, answering, hung };

/// The control program, if it is on the PATH.
std::optional<std::string> find_control_program();

/// Where the driver would look for a daemon, unless that could only be another user's.
std::optional<std::string> configured_pipe_folder();

/// Whether the daemon's sockets can have their names in this folder.
bool is_short_enough(const std::string& pipe_folder);

/// Whether a program that starts now would be a client.
bool is_in_use();

Health health_of(const std::string& pipe_folder);

/// Succeeds too if another process has just started one there.
Result<> start_daemon(const std::string& pipe_folder, const std::string& log_folder);

/// False if it is to be tried again: the daemon has clients, or is talking to someone else. One that hangs counts as
/// unused, and may still be there.
bool quit_if_unused(const std::string& pipe_folder);

}  // namespace elastic::cli::mps
