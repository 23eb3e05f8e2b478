#include "limits/array_bytes.h"

#include <algorithm>
#include <cmath>

namespace elastic::limits {
namespace {

// Arrays are laid out in tiles of 64 bytes by 8 rows.
constexpr double kTileBytes = 64;
constexpr double kTileRows = 8;
constexpr double kPitchBytes = 512;
/// More than any GPU has, and far from overflowing.
constexpr double kMostBytes = 1e18;

double rounded_up(double number, double unit) { return std::ceil(number / unit) * unit; }

double element_bytes(CUarray_format format, unsigned channels) {
  if (format >= CU_AD_FORMAT_BC1_UNORM && format <= CU_AD_FORMAT_BC7_UNORM_SRGB) return 1;
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return channels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: return 4 * channels;
    default: return 2 * channels;
  }
}

}  // namespace

std::uint64_t bytes_of(const CUDA_ARRAY3D_DESCRIPTOR& array, unsigned levels) {
  // These get their memory from cuMemCreate.
  if ((array.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0) return 0;
  const bool has_layers = (array.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0;
  double bytes = 0;
  for (unsigned level = 0; level < std::clamp(levels, 1U, 32U); ++level) {
    const auto side = [level](std::size_t length) {
      return static_cast<double>(std::max<std::size_t>(1, length >> level));
    };
    bytes += rounded_up(side(array.Width) * element_bytes(array.Format, array.NumChannels), kTileBytes) *
             (array.Height == 0 ? 1 : rounded_up(side(array.Height), kTileRows)) *
             (has_layers ? static_cast<double>(array.Depth) : side(array.Depth));
  }
  return static_cast<std::uint64_t>(std::min(bytes, kMostBytes));
}

std::uint64_t pitched_bytes(std::uint64_t row_bytes, std::uint64_t rows) {
  return static_cast<std::uint64_t>(std::min(rounded_up(row_bytes, kPitchBytes) * rows, kMostBytes));
}

}  // namespace elastic::limits
