#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace elastic::cli::views {

/// A message in Protocol Buffers' wire format, written a field at a time.
class Protobuf {
 public:
  Protobuf& number(std::uint32_t field, std::uint64_t value) {
    put_key(field, Wire::varint);
    put_varint(value);
    return *this;
  }

  Protobuf& real(std::uint32_t field, double value) {
    put_key(field, Wire::fixed64);
    const auto bits = std::bit_cast<std::uint64_t>(value);
    for (int shift = 0; shift < 64; shift += 8) bytes_ += static_cast<char>(bits >> shift);
    return *this;
  }

  Protobuf& text(std::uint32_t field, std::string_view value) {
    put_key(field, Wire::sized);
    put_varint(value.size());
    bytes_ += value;
    return *this;
  }

  Protobuf& message(std::uint32_t field, const Protobuf& value) { return text(field, value.bytes_); }

  const std::string& bytes() const { return bytes_; }

 private:
  enum class Wire : std::uint8_t { varint = 0, fixed64 = 1, sized = 2 };

  void put_key(std::uint32_t field, Wire wire) { put_varint(field << 3 | static_cast<std::uint32_t>(wire)); }

  void put_varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
    bytes_ += static_cast<char>(value);
  }

  std::string bytes_;
};

}  // namespace elastic::cli::views
