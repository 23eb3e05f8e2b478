#pragma once

#include <vector>

#include "image/image.h"

namespace elastic::image {

/// Gives each image that a device link made the relocatable units that went into it. A program puts that list together
/// as it starts, so in a file the two are matched by the kernels that they define.
void attach_relocatable_units(std::vector<Image>& images, std::vector<Unit> units);

}  // namespace elastic::image
