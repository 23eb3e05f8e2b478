#include "mps/control.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <stdexcept>

#include "process/polling.h"
#include "process/preload.h"
#include "process/supervisor.h"
#include "support/process.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli::mps {
namespace {

using elastic::mps::kDefaultPipeFolder;
using elastic::mps::numbers_in;

constexpr Seconds kPatience{10};
constexpr Seconds kTimeToSettle{5};

struct Reply {
  Ending ending;
  std::string text;
};

/// The daemon never closes what it inherits, and whoever reads such a pipe would wait for it.
class WithheldFiles {
 public:
  WithheldFiles() {
    for (const int file : open_descriptors()) {
      if (file > STDERR_FILENO && ::fcntl(file, F_GETFD) == 0) files_.push_back(file);
    }
    for (const int file : files_) ::fcntl(file, F_SETFD, FD_CLOEXEC);
  }
  WithheldFiles(const WithheldFiles&) = delete;
  WithheldFiles& operator=(const WithheldFiles&) = delete;
  ~WithheldFiles() {
    for (const int file : files_) ::fcntl(file, F_SETFD, 0);
  }

 private:
  std::vector<int> files_;
};

FileDescriptor pipe_holding(std::string_view text) {
  std::array ends = {-1, -1};
  if (::pipe(ends.data()) != 0) throw std::runtime_error(system_error("make", "a pipe").message);
  FileDescriptor read_end(ends[0]);
  const FileDescriptor write_end(ends[1]);
  if (::write(write_end.get(), text.data(), text.size()) < 0) {
    throw std::runtime_error(system_error("write to", "a pipe").message);
  }
  return read_end;
}

Reply reply_of(Invocation invocation, std::string_view input) {
  const FileDescriptor input_pipe = pipe_holding(input);
  const WithheldFiles withheld;
  Reply reply;
  invocation.variables["LD_PRELOAD"] = native_preload();
  invocation.input = input_pipe.get();
  invocation.on_output = invocation.on_errors = [&](std::string_view text) { reply.text += text; };
  invocation.limit = kPatience;
  Supervisor supervisor;
  reply.ending = supervisor.run(invocation);
  if (const int signal = supervisor.interruption()) die_by(signal);
  return reply;
}

Reply ask(const std::string& pipe_folder, const std::string& question) {
  return reply_of({{kControlProgram}, {{kPipeVariable, pipe_folder}}}, question + '\n');
}

bool is_listening(const std::string& pipe_folder) {
  sockaddr_un address{.sun_family = AF_UNIX};
  concat(pipe_folder, "/control").copy(address.sun_path, sizeof address.sun_path - 1);
  const FileDescriptor probe(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return ::connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 || errno == EAGAIN ||
         errno == EPROTOTYPE;
}

/// A daemon talks to one control program at a time, and turns the others away.
bool was_turned_away(const Reply& reply, const std::string& pipe_folder) {
  return reply.ending.status != 0 && !reply.ending.ran_out_of_time && is_listening(pipe_folder);
}

bool may_have_clients(const std::string& pipe_folder) {
  const Reply servers = ask(pipe_folder, "get_server_list");
  if (was_turned_away(servers, pipe_folder)) return true;
  for (const std::uint64_t server : numbers_in(servers.text)) {
    const Reply clients = ask(pipe_folder, concat("get_client_list ", server));
    const auto lives = [](std::uint64_t client) { return start_ticks_of(client).has_value(); };
    if (was_turned_away(clients, pipe_folder) || std::ranges::any_of(numbers_in(clients.text), lives)) return true;
  }
  return false;
}

}  // namespace

std::optional<std::string> find_control_program() {
  const std::string folders = environment("PATH");
  for (const std::string_view folder : split(folders, ":")) {
    const std::string path = concat(folder, '/', kControlProgram);
    if (::access(path.c_str(), X_OK) == 0) return std::filesystem::absolute(path);
  }
  return std::nullopt;
}

std::optional<std::string> configured_pipe_folder() {
  if (std::string given = environment(kPipeVariable); !given.empty()) return given;
  // Only root's daemon can start a server for another user.
  struct stat status {};
  if (::stat(concat(kDefaultPipeFolder, "/control").c_str(), &status) != 0) return std::nullopt;
  if (status.st_uid != 0 && status.st_uid != ::geteuid()) return std::nullopt;
  return kDefaultPipeFolder;
}

bool is_short_enough(const std::string& pipe_folder) {
  return concat(pipe_folder, "/control_privileged").size() < sizeof sockaddr_un::sun_path;
}

bool is_in_use() {
  const auto folder = configured_pipe_folder();
  return folder && is_listening(*folder);
}

Health health_of(const std::string& pipe_folder) {
  if (!is_listening(pipe_folder)) return Health::absent;
  // A container may be given the daemon's folder and not the program.
  if (!find_control_program()) return Health::answering;
  const Reply reply = ask(pipe_folder, "get_server_list");
  if (reply.ending.ran_out_of_time) return Health::hung;
  return reply.ending.status == 0 || was_turned_away(reply, pipe_folder) ? Health::answering : Health::absent;
}

Result<> start_daemon(const std::string& pipe_folder, const std::string& log_folder) {
  const Variables variables = {
      {kPipeVariable, pipe_folder},
      {"CUDA_MPS_LOG_DIRECTORY", log_folder},
      // The daemon looks for its server on the PATH, and Debian keeps that in a folder which users do not search.
      {"PATH", environment("PATH") + ":/usr/sbin"},
      // A daemon that sees only some GPUs numbers them anew for every client.
      {"CUDA_VISIBLE_DEVICES", ""},
      // The first client's limits would become everyone's.
      {"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", ""},
      {"CUDA_MPS_PINNED_DEVICE_MEM_LIMIT", ""},
      {"CUDA_MPS_CLIENT_PRIORITY", ""}};
  const std::string program = find_control_program().value_or(kControlProgram);
  const Reply reply = reply_of({{"/bin/sh", "-c", "cd / && exec \"$0\" -d", program}, variables}, "");
  if (holds_within(kTimeToSettle, [&] { return is_listening(pipe_folder); })) return {};
  const std::vector<std::string_view> lines = split(reply.text, "\n");
  return Error{concat("MPS did not start: ", kControlProgram, ' ', reply.ending.description(),
                      lines.empty() ? "" : concat(" (", lines.back(), ')'), "; its logs are in ", log_folder)};
}

bool quit_if_unused(const std::string& pipe_folder) {
  if (may_have_clients(pipe_folder)) return false;
  if (!was_turned_away(ask(pipe_folder, "quit -t 5"), pipe_folder)) return true;
  // The status is also bad if a server had to be forced.
  return holds_within(kTimeToSettle, [&] { return !is_listening(pipe_folder); });
}

}  // namespace elastic::cli::mps
