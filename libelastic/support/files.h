#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace elastic {

/// Refuses a file of more than `limit` bytes without reading it.
Result<std::string> read_whole_file(const std::string& path, std::uint64_t limit);

/// Readers see the old contents or the new, never a part. Devices and pipes, such as /dev/stderr, are written in place.
Result<> replace_file(const std::string& path, std::string_view contents, unsigned permissions = 0666);

/// The file must exist.
Result<> append_in_place(const std::string& path, std::string_view contents);

/// Whether `replace_file` would replace it, and not add to it.
bool can_be_replaced(const std::string& path);

/// Makes a folder and those above it that are missing.
Result<> make_folders(const std::string& path, unsigned permissions);

/// Fails if anyone but this user could have written the file.
Result<> check_trust(const struct stat& status, std::string_view path);

/// Makes a folder for this user alone, or checks that it is one. Returns its real path.
Result<std::string> open_private_folder(const std::string& path);

/// Replaces a file in such a folder, which may have been deleted since it was checked. A link or a pipe in the file's
/// place is not written through.
Result<> replace_private_file(const std::string& path, std::string_view contents);

/// The names in a folder, in no order; none if it cannot be read.
std::vector<std::string> names_in(const std::string& folder);

/// The absolute path with no links in it, or empty if there is no such file.
std::string real_path(const std::string& path);

/// What follows the last slash.
inline std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace elastic
