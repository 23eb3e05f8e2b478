#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace elastic::cli {

/// What a run printed, in bounded memory: its start as text, and a digest of all of it.
class Output {
 public:
  static constexpr std::size_t kKeptBytes = std::size_t{1} << 20;

  void append(std::string_view bytes);
  /// After the last bytes.
  void finish();

  std::string_view start() const { return start_; }
  std::uint64_t size() const { return size_; }
  bool is_whole() const { return size_ <= kKeptBytes; }
  bool operator==(const Output&) const = default;

 private:
  void fold_block();

  std::string start_;
  std::string block_;  ///< Digested when full, so that it does not matter how the bytes were cut up.
  std::string digest_;
  std::uint64_t size_ = 0;
};

enum class Sameness : std::uint8_t {
  empty,
  same,
  same_where_stable,  ///< Native runs differ in some words, such as timings. All runs agree on the rest.
  different,
  unknown,  ///< Native runs differ too much among themselves.
};

struct OutputVerdict {
  Sameness sameness = Sameness::same;
  std::size_t varying_words = 0;
  /// If different: the first such line, from 1, in both forms. It is 0 if that lies past what was kept.
  std::size_t line = 0;
  std::string native_line;
  std::string elastic_line;
};

/// Needs a run of each kind.
OutputVerdict compare_outputs(const std::vector<Output>& native, const std::vector<Output>& elastic);

}  // namespace elastic::cli
