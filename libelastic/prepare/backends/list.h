#pragma once

#include <memory>

#include "image/image.h"
#include "prepare/backend.h"

// The back ends. NAME.cpp in this folder defines open_NAME, which gives null if the target excludes its route.
// The image must outlive the back end.
#define ELASTIC_BACKENDS(X) X(ptx) X(sass)

namespace elastic::prepare {

#define ELASTIC_DECLARE(name) std::unique_ptr<Backend> open_##name(const image::Image&, const Target&);
ELASTIC_BACKENDS(ELASTIC_DECLARE)
#undef ELASTIC_DECLARE

}  // namespace elastic::prepare
