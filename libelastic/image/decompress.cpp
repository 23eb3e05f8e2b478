#include "image/decompress.h"

#include <lz4.h>
#include <zstd.h>

#include "support/text.h"

namespace elastic::image {
namespace {

// The formats' best cases. They keep a wrong size from costing a large allocation.
constexpr std::uint64_t kBestLz4Ratio = 255;
constexpr std::uint64_t kBestZstdRatio = 32768;

Error damaged(std::string_view format) {
  return Error{concat("damaged fat binary: its ", format, " data does not decompress to the stated size")};
}

Result<std::string> from_lz4(std::string_view stored, std::uint64_t full_size) {
  if (stored.size() > LZ4_MAX_INPUT_SIZE || full_size > stored.size() * kBestLz4Ratio) return damaged("LZ4");
  std::string full(full_size, '\0');
  const int wanted = static_cast<int>(full_size);
  if (LZ4_decompress_safe(stored.data(), full.data(), static_cast<int>(stored.size()), wanted) != wanted) {
    return damaged("LZ4");
  }
  return full;
}

Result<std::string> from_zstd(std::string_view stored, std::uint64_t full_size) {
  const std::uint64_t stated = ZSTD_getFrameContentSize(stored.data(), stored.size());
  if ((stated != full_size && stated != ZSTD_CONTENTSIZE_UNKNOWN) || full_size > stored.size() * kBestZstdRatio) {
    return damaged("zstd");
  }
  std::string full(full_size, '\0');
  if (ZSTD_decompress(full.data(), full.size(), stored.data(), stored.size()) != full_size) return damaged("zstd");
  return full;
}

}  // namespace

Result<std::string> decompress(std::string_view stored, Compression compression, std::uint64_t full_size) {
  if (full_size > kMaxCodeBytes) {
    return Error{concat("device code of ", full_size, " bytes is over the limit of ", kMaxCodeBytes >> 30, " GiB")};
  }
  switch (compression) {
    case Compression::none: return std::string(stored);
    case Compression::lz4: return from_lz4(stored, full_size);
    case Compression::zstd: return from_zstd(stored, full_size);
    case Compression::unknown: break;
  }
  return Error{"the fat binary is encoded in an unknown way"};
}

}  // namespace elastic::image
