#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "support/files.h"
#include "support/result.h"
#include "support/text.h"

// What the files of devices and of models share.
namespace elastic::predict {

using Json = nlohmann::json;

/// A JSON object whose "format" is "elastic-" and `kind`, of that version.
Result<Json> parse_document(std::string_view text, std::string_view kind, int version);

/// Null if `object` is none, or has no such member.
const Json& member(const Json& object, std::string_view name);

template <class T>
Result<T> read_document(const std::string& path, Result<T> (*from_json)(std::string_view)) {
  constexpr std::uint64_t kMostBytes = 16 << 20;
  const Result<std::string> text = read_whole_file(path, kMostBytes);
  if (!text) return text.error();
  Result<T> value = from_json(*text);
  if (!value) return Error{concat(printable(path), ": ", value.error().message)};
  return value;
}

}  // namespace elastic::predict
