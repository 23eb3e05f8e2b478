#include "support/json_field.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "support/encoding.h"
#include "support/text.h"

namespace elastic {
namespace {

constexpr double kLargestAmount = 1e30;

/// Tools that save a file again may spell 71 as 71.0, or 1000000 as 1e+06.
bool is_whole_float(const nlohmann::json& value) {
  constexpr double kLargestExact = 0x1p53;
  return value.is_number_float() && std::abs(value.get<double>()) <= kLargestExact &&
         value.get<double>() == std::floor(value.get<double>());
}

}  // namespace

JsonField::operator bool() const { return value_ != nullptr && !value_->is_null(); }

bool JsonField::is_object() const { return *this && value_->is_object(); }

JsonField JsonField::operator[](const char* key) const {
  if (!is_object()) reject("an object");
  const auto found = value_->find(key);
  return {found == value_->end() ? nullptr : &*found, this, key, 0};
}

JsonField JsonField::item(std::size_t index) const {
  return {index < length() ? &(*value_)[index] : nullptr, this, nullptr, index};
}

std::string JsonField::text() const {
  if (!*this || !value_->is_string()) reject("a text");
  return value_->get<std::string>();
}

bool JsonField::flag() const {
  if (!*this || !value_->is_boolean()) reject("true or false");
  return value_->get<bool>();
}

std::uint64_t JsonField::count() const {
  if (*this && is_whole_float(*value_) && value_->get<double>() >= 0) return value_->get<std::uint64_t>();
  if (!*this || !value_->is_number_unsigned()) reject("a whole number, 0 or more");
  return value_->get<std::uint64_t>();
}

std::int64_t JsonField::integer() const {
  if (!*this || !(value_->is_number_integer() || is_whole_float(*value_))) reject("a whole number");
  if (value_->is_number_unsigned() && count() > std::numeric_limits<std::int64_t>::max()) reject("below 2^63");
  return value_->get<std::int64_t>();
}

double JsonField::number() const {
  if (!*this || !value_->is_number()) reject("a number");
  return value_->get<double>();
}

double JsonField::amount() const {
  if (!*this || !value_->is_number() || value_->get<double>() < 0) reject("a number, 0 or more");
  if (value_->get<double>() > kLargestAmount) reject("below 1e30");
  return value_->get<double>();
}

double JsonField::amount_between(double least, double most) const {
  if (amount() < least || amount() > most)
    reject(concat("from ", nlohmann::json(least).dump(), " to ", nlohmann::json(most).dump()));
  return amount();
}

std::size_t JsonField::one_of(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end()) reject(concat("a name such as \"", names.front(), '"'));
  return found - names.begin();
}

void JsonField::reject(std::string_view expected) const {
  throw BadField(value_ == nullptr ? concat(path(), " is missing") : concat(path(), " must be ", expected));
}

std::size_t JsonField::length() const {
  if (!*this || !value_->is_array()) reject("a list");
  return value_->size();
}

std::string JsonField::path() const {
  if (parent_ == nullptr) return "";
  const std::string above = parent_->path();
  if (key_ == nullptr) return concat(above, '[', index_, ']');
  return concat(above, above.empty() ? "" : ".", key_);
}

Result<> read_document(std::string_view bytes, std::string_view kind, unsigned version,
                       const std::function<void(const JsonField&)>& read) try {
  const auto refuse = [kind](const auto&... cause) { return Error{concat("not a ", kind, " file: ", cause...)}; };
  const Result<std::string> text = to_utf8(bytes);
  if (!text) return refuse("it is not JSON, since ", text.error().message);
  const nlohmann::json document = nlohmann::json::parse(*text, nullptr, false);
  if (document.is_discarded()) return refuse("it is not JSON, or is cut short");
  if (!document.contains("format") || document["format"] != concat("elastic-", kind))
    return refuse(R"(its "format" is not "elastic-)", kind, '"');
  const JsonField root(document);
  if (root["version"].count() != version)
    return Error{concat("this release reads only ", kind, " files of version ", version)};
  read(root);
  return {};
} catch (const BadField& fault) {
  return Error{fault.what()};
}

}  // namespace elastic
