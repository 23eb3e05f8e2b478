#pragma once

#include <cstddef>
#include <string_view>

#include "terminal/terminal.h"

namespace elastic::cli {

/// One line on stderr, if that is a terminal. It leaves nothing behind.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(std::size_t done, std::size_t total, std::string_view doing) const;
  void clear() const;

 private:
  Terminal terminal_ = Terminal::of(stderr);
};

}  // namespace elastic::cli
