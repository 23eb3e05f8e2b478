#include "terminal/progress_bar.h"

#include "support/text.h"

namespace elastic::cli {
namespace {

constexpr std::size_t kBarColumns = 24;
constexpr std::size_t kUsualColumns = 80;

}  // namespace

void ProgressBar::show(std::size_t done, std::size_t total, std::string_view doing) const {
  if (!terminal_.is_interactive) return;
  std::string bar(done * kBarColumns / total, '#');
  bar.resize(kBarColumns, '-');
  // A line that wraps could not be redrawn.
  const std::size_t room = (terminal_.columns == 0 ? kUsualColumns : terminal_.columns) - 1;
  const std::string line = shortened(concat('[', bar, "] ", done, '/', total, ' ', printable(doing)), room);
  std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
}

void ProgressBar::clear() const {
  if (terminal_.is_interactive) std::fputs("\r\x1b[K", stderr);
}

}  // namespace elastic::cli
