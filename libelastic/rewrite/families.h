#pragma once

#include <string_view>

#include "rewrite/eligibility.h"

namespace elastic::rewrite {

/// Settles Confinable::if_listed for the families of library kernels that are known to end in a partition. This is the
/// library's one heuristic: `library` is the file name of the shared object whose code it is, and only within such a
/// library does the mangled name count.
Eligibility with_listing(Eligibility eligibility, std::string_view kernel, std::string_view library);

/// Whether this library loads kernels by private calls to the driver.
bool loads_privately(std::string_view library);

/// Whether it is PyTorch's or NVIDIA's, whose users do not know how its kernels divide their work into blocks.
bool is_listed(std::string_view library);

}  // namespace elastic::rewrite
