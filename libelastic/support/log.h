#pragma once

#include <cstdint>
#include <string_view>

#include "support/text.h"

namespace elastic::log {

enum class Level : std::uint8_t { trace, debug, info, warn, error, off };

void set_level(Level level);
bool enabled(Level level);

/// Writes one line to stderr.
void write(Level level, std::string_view line);

/// Warns once per topic, so that one cause met by a thousand kernels gives one line.
void warn_once(std::string_view topic, std::string_view line);

/// The same as an error, whatever the level: for a limit that does not hold.
void insist_once(std::string_view topic, std::string_view line);

/// Allocates nothing, takes no lock, and drops the line if stderr is full. It has no time of day.
void warn_in_handler(std::string_view line) noexcept;

template <class... Parts>
void debug(const Parts&... parts) {
  if (enabled(Level::debug)) write(Level::debug, concat(parts...));
}

template <class... Parts>
void info(const Parts&... parts) {
  if (enabled(Level::info)) write(Level::info, concat(parts...));
}

}  // namespace elastic::log
