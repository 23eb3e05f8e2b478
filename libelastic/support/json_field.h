#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"
#include "support/result.h"
#include "support/text.h"

namespace elastic {

/// Says which value of a JSON document is wrong, and how.
struct BadField : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A value in someone else's JSON document, or the absence of one. Reading it as what it is not throws BadField.
/// It borrows the field that it came from, so that a path is spelled out only for an error.
class JsonField {
 public:
  explicit JsonField(const nlohmann::json& document) : value_(&document) {}

  bool is_missing() const { return value_ == nullptr; }
  bool is_object() const;
  /// Neither missing nor null.
  explicit operator bool() const;
  JsonField operator[](const char* key) const;
  JsonField item(std::size_t index) const;

  std::string text() const;
  bool flag() const;
  std::uint64_t count() const;
  std::int64_t integer() const;
  double number() const;
  /// Not negative, and small enough that sums and products of a few stay finite.
  double amount() const;
  double amount_between(double least, double most) const;

  template <std::unsigned_integral Number>
  Number between(Number least, Number most = std::numeric_limits<Number>::max()) const {
    if (count() < least || count() > most) reject(concat("from ", least, " to ", most));
    return static_cast<Number>(count());
  }

  /// The place of its text among the names.
  std::size_t one_of(std::span<const std::string_view> names) const;

  /// What `reader` makes of the field, if it is there.
  template <class Reader>
  auto maybe(Reader reader) const {
    return *this ? std::optional(std::invoke(reader, *this)) : std::nullopt;
  }

  /// What `reader` makes of each item of a list. An absent list is empty.
  template <class Reader>
  auto each(Reader reader) const {
    std::vector<std::invoke_result_t<Reader, const JsonField&>> items;
    const std::size_t size = *this ? length() : 0;
    items.reserve(size);
    for (std::size_t index = 0; index < size; ++index) items.push_back(std::invoke(reader, item(index)));
    return items;
  }

  /// Throws, saying that the field is missing or is not what was `expected`.
  [[noreturn]] void reject(std::string_view expected) const;

 private:
  JsonField(const nlohmann::json* value, const JsonField* parent, const char* key, std::size_t index)
      : value_(value), parent_(parent), key_(key), index_(index) {}

  std::size_t length() const;
  std::string path() const;

  const nlohmann::json* value_;
  const JsonField* parent_ = nullptr;
  const char* key_ = nullptr;
  std::size_t index_ = 0;
};

/// Hands `read` a JSON object whose "format" is "elastic-" and `kind`, of that version. A BadField becomes the error.
Result<> read_document(std::string_view bytes, std::string_view kind, unsigned version,
                       const std::function<void(const JsonField&)>& read);

/// An error names the file.
template <class T>
Result<T> read_json_file(const std::string& path, Result<T> (*from_json)(std::string_view)) {
  const Result<std::string> text = read_whole_file(path, 16 << 20);
  if (!text) return text.error();
  Result<T> value = from_json(*text);
  return value ? std::move(value) : Error{concat(printable(path), ": ", value.error().message)};
}

}  // namespace elastic
