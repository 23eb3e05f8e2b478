#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace elastic::image {

/// From a recorded ptxas command line, the options that decide what a kernel computes or whether it can be launched.
/// Each comes out as one word, such as "--fmad=false".
std::vector<std::string> options_that_matter(std::string_view recorded);

}  // namespace elastic::image
