#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fake {

/// The one object of a type. It is never destroyed, because programs call the driver while they exit.
template <class T>
T& forever() {
  static T* const instance = new T;
  return *instance;
}

/// The value of an environment variable.
std::string setting(const char* variable);
int setting(const char* variable, int otherwise);

/// One line of JSON in the file that FAKE_CUDA_LOG names.
class Record {
 public:
  explicit Record(std::string_view kind);

  static bool is_wanted();

  Record& add(std::string_view key, std::string_view text);
  Record& add(std::string_view key, std::uint64_t number);
  Record& add(std::string_view key, const std::vector<std::uint64_t>& numbers);
  void write();

 private:
  Record& add_json(std::string_view key, std::string_view json);

  std::string line_;
};

/// Only with FAKE_CUDA_TRACE=1.
void record_call(std::string_view symbol);

/// For what a real driver would answer with a stall, a deadlock or wrong results.
void record_violation(std::string_view what);

/// For what a real driver might answer with a crash.
[[noreturn]] void crash(std::string_view what);

}  // namespace fake
