#pragma once

#include <string>
#include <vector>

#include "predict/device.h"
#include "predict/features.h"

// What the models read. The data set's tables take their columns from here, and a model file names those that it uses.
namespace elastic::predict {

/// Single precision, because scikit-learn's trees compare that.
using Inputs = std::vector<float>;

/// Whether it goes to the GPU and back for each launch, or stays there.
enum class Data : std::uint8_t { copied, resident };

const std::vector<std::string>& kernel_input_names();
Inputs kernel_inputs(const Features& features, const Gpu& gpu, const Processor& host, Data data = Data::copied);

const std::vector<std::string>& pair_input_names();
Inputs pair_inputs(const Features& first, const Features& second, const Gpu& gpu);

}  // namespace elastic::predict
