#pragma once

#include <cuda.h>

#include <cstdint>

namespace elastic::limits {

/// About what the driver takes for an array with so many levels, of which each is half the last in every direction.
std::uint64_t bytes_of(const CUDA_ARRAY3D_DESCRIPTOR& array, unsigned levels);

/// The same for rows whose pitch the driver chooses.
std::uint64_t pitched_bytes(std::uint64_t row_bytes, std::uint64_t rows);

}  // namespace elastic::limits
