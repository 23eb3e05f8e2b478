#include "support/log.h"

#include <poll.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace elastic::log {
namespace {

constinit std::atomic<Level> threshold{Level::warn};

struct Output {
  std::mutex mutex;
  spdlog::logger logger{"libelastic", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  std::set<std::string, std::less<>> topics;

  Output() {
    logger.set_level(spdlog::level::trace);
    logger.set_pattern("libelastic %H:%M:%S.%e %l: %v");
  }
};

// Never destroyed: hooks still run while the program's own destructors do.
Output& output() {
  static auto* const instance = new Output;
  return *instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  switch (level) {
    case Level::trace: return spdlog::level::trace;
    case Level::debug: return spdlog::level::debug;
    case Level::info: return spdlog::level::info;
    case Level::warn: return spdlog::level::warn;
    default: return spdlog::level::err;
  }
}

}  // namespace

void set_level(Level level) { threshold.store(level, std::memory_order_relaxed); }

bool enabled(Level level) { return level >= threshold.load(std::memory_order_relaxed); }

void write(Level level, std::string_view line) {
  if (!enabled(level)) return;
  const std::string safe = printable(line);
  const std::lock_guard lock(output().mutex);
  output().logger.log(to_spdlog(level), spdlog::string_view_t(safe));
}

void warn_once(std::string_view topic, std::string_view line) {
  bool first = false;
  {
    const std::lock_guard lock(output().mutex);
    first = output().topics.emplace(topic).second;
  }
  write(first ? Level::warn : Level::debug, line);
}

void insist_once(std::string_view topic, std::string_view line) {
  const std::string safe = printable(line);
  const std::lock_guard lock(output().mutex);
  if (output().topics.emplace(topic).second) output().logger.log(spdlog::level::err, spdlog::string_view_t(safe));
}

void warn_in_handler(std::string_view line) noexcept {
  pollfd room{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
  if (!enabled(Level::warn) || ::poll(&room, 1, 0) != 1 || room.revents != POLLOUT) return;
  const auto part = [](std::string_view text) { return iovec{const_cast<char*>(text.data()), text.size()}; };
  const std::array parts = {part("libelastic warning: "), part(line), part("\n")};
  [[maybe_unused]] const ssize_t written = ::writev(STDERR_FILENO, parts.data(), parts.size());
}

}  // namespace elastic::log
