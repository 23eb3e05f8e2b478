#pragma once

#include <cstdint>
#include <functional>
#include <optional>

// The MPS server of this process, reached through NVIDIA's control program. That may never answer, so each call goes on
// only while `is_wanted`.
namespace elastic::runtime::mps_server {

/// The id of the server that lists this process as its client. Empty if there is none or it cannot be asked.
std::optional<std::uint64_t> find(const std::function<bool()>& is_wanted);

/// Has it end this process's contexts and their work. If that succeeds, the process may die at any moment.
bool terminate_client(std::uint64_t server, const std::function<bool()>& is_wanted);

}  // namespace elastic::runtime::mps_server
