#include "sass/attributes.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "image/bytes.h"

namespace elastic::sass {
namespace {

struct Header {
  Attribute::Format format;
  Name name;
  std::uint16_t value;  ///< With words, their size in bytes.
};

// These give limits on the block, versions, features that the code uses, and the addresses of instructions that stay.
constexpr auto kUntouched = std::to_array<std::uint8_t>(
    {0x04, 0x05, 0x10, 0x1e, 0x28, 0x29, 0x2b, 0x2e, 0x31, 0x35, 0x36, 0x37, 0x38, 0x39, 0x44, 0x50, 0x54, 0x55, 0x5f});

using enum Name;
constexpr std::array kUnderstood = {parameter_bank,  externals,      parameter,    parameter_bytes,  register_limit,
                                    exits,           branch_targets, cluster_size, explicit_cluster, largest_cluster,
                                    large_parameter, system_calls,   barriers};

}  // namespace

bool Attribute::is_of_function() const {
  return words.size() == 2 &&
         (name == registers || name == frame_bytes || name == least_stack_bytes || name == most_stack_bytes);
}

bool Attribute::is_known() const {
  return std::ranges::count(kUnderstood, name) != 0 ||
         std::ranges::count(kUntouched, static_cast<std::uint8_t>(name)) != 0;
}

Result<Attributes> read_attributes(std::string_view section) {
  Attributes attributes;
  while (!section.empty()) {
    const auto header = image::read_at<Header>(section, 0);
    const std::size_t bytes = header && header->format == Attribute::Format::words ? header->value : 0;
    const auto words = image::slice(section, sizeof(Header), bytes);
    if (!header || !words || bytes % sizeof(std::uint32_t) != 0) return Error{"an attribute is cut short"};
    Attribute& attribute = attributes.emplace_back(Attribute{header->format, header->name, header->value});
    attribute.words.resize(bytes / sizeof(std::uint32_t));
    if (bytes != 0) std::memcpy(attribute.words.data(), words->data(), bytes);
    section.remove_prefix(sizeof(Header) + bytes);
  }
  return attributes;
}

std::string write_attributes(const Attributes& attributes) {
  std::string section;
  for (const Attribute& attribute : attributes) {
    const std::string_view words = image::bytes_of(std::span(attribute.words));
    const bool has_words = attribute.format == Attribute::Format::words;
    const Header header{attribute.format, attribute.name,
                        has_words ? static_cast<std::uint16_t>(words.size()) : attribute.value};
    section.append(image::bytes_of(std::span(&header, 1))).append(words);
  }
  return section;
}

std::vector<std::uint32_t> words_of(const Attributes& attributes, Name name) {
  std::vector<std::uint32_t> words;
  for (const Attribute& attribute : attributes) {
    if (attribute.name == name) words.insert(words.end(), attribute.words.begin(), attribute.words.end());
  }
  return words;
}

Attribute& attribute_named(Attributes& attributes, Name name, Attribute::Format format) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found != attributes.end() ? *found : attributes.emplace_back(Attribute{format, name});
}

}  // namespace elastic::sass
