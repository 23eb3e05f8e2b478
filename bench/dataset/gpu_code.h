#pragma once

#include <string_view>

#include "job.h"
#include "predict/features.h"

namespace dataset {

/// The kernels of kernels.cu, which the program carries.
std::string_view fat_binary();

/// From that code's PTX. It needs no GPU.
elastic::predict::Features features_of(const Job& job);
/// As the library finds it, which does not know the arguments.
double intensity_of(const Job& job);

}  // namespace dataset
