#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Keeps a cache folder within its limit. Files with other names than ours are neither counted nor touched.
namespace elastic::prepare {

inline constexpr std::string_view kEntryExtension = ".elastic";
inline constexpr std::string_view kTallyName = "elastic.tally";

/// An entry, or the temporary file that becomes one.
bool is_entry_name(std::string_view name, std::string_view extension = kEntryExtension);

/// False for an entry so large that it would be evicted at once.
bool is_worth_keeping(std::uint64_t bytes, std::uint64_t limit_bytes);

/// Records an entry that was just written. If the folder is then over its limit, evicts the least recently used.
void count_new_entry(const std::string& folder, std::uint64_t bytes, std::uint64_t limit_bytes);

}  // namespace elastic::prepare
