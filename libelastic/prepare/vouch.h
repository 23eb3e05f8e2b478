#pragma once

#include <string>
#include <string_view>

#include "rewrite/eligibility.h"
#include "support/options.h"

namespace elastic::prepare {

/// Adds to an analysis what the list of library kernels and the user's rules say of the kernel's waits. `library` is
/// the file name of the shared object that holds it.
rewrite::Eligibility vouched(const Options& options, rewrite::Eligibility analysed, const std::string& kernel,
                             std::string_view library);

}  // namespace elastic::prepare
