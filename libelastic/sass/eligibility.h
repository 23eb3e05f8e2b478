#pragma once

#include "rewrite/eligibility.h"
#include "sass/survey.h"

namespace elastic::sass {

/// By the rules for PTX, and then by what a patch needs. A failed assertion names the physical block, so one rules
/// patches out unless `may_assert`.
rewrite::Eligibility judge(const Decoder& decoder, const Cubin& cubin, const Kernel& kernel, const Survey& survey,
                           bool may_assert);

}  // namespace elastic::sass
