#pragma once

#include <cstdint>
#include <span>

#include "device/share_table.h"

namespace elastic::plan {

/// A partition for this part of the GPU, rounded down, that shares the fewest SMs with those that are taken. It stays
/// where it was if no place is better. Once all partitions are taken it is the largest of them that is no larger, or
/// else empty.
device::Share place_partition(double part, std::uint32_t gpu_sms, device::Share before,
                              std::span<const device::Share> taken);

}  // namespace elastic::plan
