#pragma once

#include <elastic/elastic.h>

#include "registry/registry.h"

namespace elastic::api {

/// A library that only another library links, or that is opened late, sees no module being loaded. This tells the
/// registry of the launch's function, with the code that the file of its symbol holds.
elastic_status adopt(registry::Registry& registry, const elastic_launch_config& config, std::uint32_t architecture);

}  // namespace elastic::api
