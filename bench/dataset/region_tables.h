#pragma once

#include "journal.h"
#include "predict/device.h"

namespace dataset {

/// Adds each sound job as an OpenMP region to what `tables_of` gave. `regions` is what trace_regions.py wrote.
void add_regions(Json& tables, const Journal& journal, const Journal& regions, const elastic::predict::Device& device);

}  // namespace dataset
