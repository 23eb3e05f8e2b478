#pragma once

#include <memory>

#include "image/image.h"
#include "prepare/backend.h"

// The back ends, in the order in which they are tried. NAME.cpp in this folder defines open_NAME.
#define ELASTIC_BACKENDS(X) X(ptx)

namespace elastic::prepare {

#define ELASTIC_DECLARE(name) std::unique_ptr<Backend> open_##name(const image::Image&, std::uint32_t architecture);
ELASTIC_BACKENDS(ELASTIC_DECLARE)
#undef ELASTIC_DECLARE

}  // namespace elastic::prepare
