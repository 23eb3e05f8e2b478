#pragma once

#include <elastic/elastic.h>

#include <memory>

#include "launch/explicit/requests.h"
#include "runtime/runtime.h"

namespace elastic::api {

elastic_status check(const elastic_size& size, const driver::Gpu& gpu);
inline launch::Size size_of(const elastic_size& size) { return {size.share, size.workers, size.first_sm, size.sms}; }

/// Checks the config, and finds its kernel in its stream's context.
elastic_status find_kernel(runtime::Runtime& runtime, const elastic_launch_config* config,
                           std::shared_ptr<registry::Kernel>& kernel);

launch::Wanted wanted_by(const elastic_launch_config& config, registry::Kernel& kernel, void** arguments = nullptr);

}  // namespace elastic::api
