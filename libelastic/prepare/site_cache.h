#pragma once

#include <string>

#include "support/file_descriptor.h"
#include "support/result.h"

// A cache that a site has filled for its users. It holds code, so its folder and each entry must belong to root or to
// this user, and be writable by nobody else.
namespace elastic::prepare {

Result<FileDescriptor> open_site_folder(const std::string& folder);

/// Gives no descriptor, and no error, if there is no such entry.
Result<FileDescriptor> open_site_entry(const std::string& folder, const std::string& name);

}  // namespace elastic::prepare
