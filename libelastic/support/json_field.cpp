#include "support/json_field.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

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

JsonField JsonField::operator[](const char* key) const {
  if (!*this || !value_->is_object()) reject("an object");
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

}  // namespace elastic
