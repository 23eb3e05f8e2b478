#include "runtime/mps_server.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include "support/mps.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::runtime::mps_server {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks{20};
// A daemon talks to one control program at a time, and one Ctrl-C may bring many.
constexpr std::string_view kTurnedAway = "Cannot send command";

/// 0 if it did not start. It inherits our thread's blocked signals, so a second Ctrl-C does not end it.
pid_t start_control_program(const FileDescriptor& channel) {
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_adddup2(&files, channel.get(), standard);
  std::string name = mps::kControlProgram;
  const std::array<char*, 2> arguments = {name.data(), nullptr};
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, name.c_str(), &files, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&files);
  return error == 0 ? child : 0;
}

/// Its status is of no use: the program may collect it before we do.
std::string run_control_program(const std::string& input, const std::function<bool()>& is_wanted) {
  std::array ends = {-1, -1};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return "";
  const FileDescriptor ours(ends[0]);
  const pid_t child = start_control_program(FileDescriptor(ends[1]));
  if (child == 0) return "";
  ::send(ours.get(), input.data(), input.size(), MSG_NOSIGNAL);
  ::shutdown(ours.get(), SHUT_WR);

  std::string output;
  for (std::array<char, 256> piece{}; is_wanted();) {
    pollfd watched{ours.get(), POLLIN};
    if (::poll(&watched, 1, kBetweenLooks.count()) <= 0) continue;
    const ssize_t got = ::read(ours.get(), piece.data(), piece.size());
    if (got <= 0) break;
    output.append(piece.data(), got);
  }
  if (::waitpid(child, nullptr, WNOHANG) == 0) {
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
  }
  return output;
}

/// The lines of the answer that are numbers.
std::vector<std::uint64_t> ask(const std::string& question, const std::function<bool()>& is_wanted) {
  for (; is_wanted(); std::this_thread::sleep_for(kBetweenLooks)) {
    const std::string answer = run_control_program(question + '\n', is_wanted);
    if (answer.find(kTurnedAway) == std::string::npos) return mps::numbers_in(answer);
  }
  return {};
}

/// From a container of its own, our process id may be that of another client.
bool sees_daemon() {
  const std::string given = environment(mps::kPipeVariable);
  const std::string path = concat(given.empty() ? mps::kDefaultPipeFolder : given, mps::kDaemonLock);
  return mps::daemon_holding(FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC))) != 0;
}

}  // namespace

std::optional<std::uint64_t> find(const std::function<bool()>& is_wanted) {
  if (!sees_daemon()) return std::nullopt;
  const auto self = static_cast<std::uint64_t>(::getpid());
  for (const std::uint64_t server : ask("get_server_list", is_wanted)) {
    if (std::ranges::count(ask(concat("get_client_list ", server), is_wanted), self) != 0) return server;
  }
  return std::nullopt;
}

bool terminate_client(std::uint64_t server, const std::function<bool()>& is_wanted) {
  // The answer is a CUresult.
  return ask(concat("terminate_client ", server, ' ', ::getpid()), is_wanted) == std::vector<std::uint64_t>{0};
}

}  // namespace elastic::runtime::mps_server
