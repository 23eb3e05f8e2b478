#pragma once

#include "journal.h"
#include "predict/device.h"

namespace dataset {

/// What train.py reads: the models' inputs and the outcome of each sound row. The device must have a GPU. Inputs are
/// derived anew, so that a change to the features needs no new measurement.
Json tables_of(const Journal& journal, const elastic::predict::Device& device);

}  // namespace dataset
