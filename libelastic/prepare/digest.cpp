#include "prepare/digest.h"

#include <cstdint>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace elastic::prepare {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

}  // namespace

std::string digest_of(const std::vector<std::string_view>& parts) {
  // Hashing each part alone keeps ("ab", "c") apart from ("a", "bc").
  std::vector<XXH128_hash_t> hashes;
  hashes.reserve(parts.size());
  for (const std::string_view part : parts) hashes.push_back(XXH3_128bits(part.data(), part.size()));
  const XXH128_hash_t hash = XXH3_128bits(hashes.data(), hashes.size() * sizeof(XXH128_hash_t));
  std::string digest;
  for (const std::uint64_t half : {hash.high64, hash.low64}) {
    for (int shift = 60; shift >= 0; shift -= 4) digest += kHexDigits[half >> shift & 15];
  }
  return digest;
}

bool starts_with_digest(std::string_view name) { return name.find_first_not_of(kHexDigits) == kDigestLength; }

}  // namespace elastic::prepare
