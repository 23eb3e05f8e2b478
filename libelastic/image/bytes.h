#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

// Bounds-checked reads of untrusted bytes, which need not be aligned.
namespace elastic::image {

inline std::optional<std::string_view> slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return std::nullopt;
  return bytes.substr(offset, size);
}

template <class Record>
std::optional<Record> read_at(std::string_view bytes, std::uint64_t offset) {
  const auto source = slice(bytes, offset, sizeof(Record));
  if (!source) return std::nullopt;
  Record record;
  std::memcpy(&record, source->data(), sizeof(Record));
  return record;
}

template <class Record>
std::string_view bytes_of(std::span<Record> records) {
  return {reinterpret_cast<const char*>(records.data()), records.size_bytes()};
}

inline std::string_view up_to_nul(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

/// The C string at an offset; empty if that is out of bounds.
inline std::string_view string_at(std::string_view table, std::uint64_t offset) {
  return offset < table.size() ? up_to_nul(table.substr(offset)) : std::string_view();
}

}  // namespace elastic::image
