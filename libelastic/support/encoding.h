#pragma once

#include <string>
#include <string_view>

#include "support/result.h"

namespace elastic {

/// A file's text as UTF-8 with "\n" line ends and no byte-order mark, however an editor saved it.
Result<std::string> to_utf8(std::string_view bytes);

}  // namespace elastic
