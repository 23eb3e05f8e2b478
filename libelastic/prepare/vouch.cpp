#include "prepare/vouch.h"

#include "rewrite/families.h"

namespace elastic::prepare {

rewrite::Eligibility vouched(const Options& options, rewrite::Eligibility analysed, const std::string& kernel,
                             std::string_view library) {
  rewrite::Eligibility eligibility = rewrite::with_listing(std::move(analysed), kernel, library);
  if (mode_for(options.rules, kernel) == Mode::partition) eligibility.vouch();
  return eligibility;
}

}  // namespace elastic::prepare
