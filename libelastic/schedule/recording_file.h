#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "plan/recording.h"
#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/log.h"
#include "support/user_text.h"

namespace elastic::schedule {

/// Writes the planners' turns for `elastic replay`, if there is a path. For the planner's thread.
class RecordingFile {
 public:
  explicit RecordingFile(std::string path) : path_(std::move(path)) {}

  void add(std::uint64_t planner, const plan::Snapshot& snapshot, const plan::Commands& commands) {
    if (!path_.empty()) lines_ += plan::line_of(planner, snapshot, commands);
  }

  /// With no lock held, since a file system may be slow.
  void write() {
    if (lines_.empty()) return;
    const std::string lines = std::exchange(lines_, {});
    const bool is_first = std::exchange(bytes_, bytes_ + lines.size()) == 0;
    Result<> written =
        Error{concat("it has reached ", plan::kMostRecordingBytes >> 20, " MiB, or the limit of `ulimit -f`")};
    if (bytes_ <= plan::kMostRecordingBytes && fits_file_size_limit(bytes_))
      written = is_first ? replace_file(path_, lines) : append_in_place(path_, lines);
    if (written) return;
    log::warn_once("record", printable(concat("the planner's recording ends here: ", written.error().message)));
    path_.clear();
  }

 private:
  std::string path_;
  std::string lines_;
  std::size_t bytes_ = 0;
};

}  // namespace elastic::schedule
