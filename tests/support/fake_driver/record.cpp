#include "tests/support/fake_driver/record.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace fake {
namespace {

int log_file() {
  static const int file = open(setting("FAKE_CUDA_LOG").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  return file;
}

/// Each byte stands for the code point of its value.
std::string quoted(std::string_view text) {
  std::string json = "\"";
  for (const unsigned char byte : text) {
    std::array<char, 8> piece{static_cast<char>(byte)};
    if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') {
      std::snprintf(piece.data(), piece.size(), "\\u%04x", byte);
    }
    json += piece.data();
  }
  return json + '"';
}

}  // namespace

std::string setting(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

int setting(const char* variable, int otherwise) {
  const std::string value = setting(variable);
  return value.empty() ? otherwise : std::stoi(value);
}

Record::Record(std::string_view kind) : line_("{\"kind\":" + quoted(kind)) {}

bool Record::is_wanted() { return log_file() >= 0; }

Record& Record::add(std::string_view key, std::string_view text) { return add_json(key, quoted(text)); }

Record& Record::add(std::string_view key, std::uint64_t number) { return add_json(key, std::to_string(number)); }

Record& Record::add(std::string_view key, const std::vector<std::uint64_t>& numbers) {
  std::string list;
  for (const std::uint64_t number : numbers) list += (list.empty() ? "" : ",") + std::to_string(number);
  return add_json(key, "[" + list + "]");
}

Record& Record::add_json(std::string_view key, std::string_view json) {
  line_.append(",").append(quoted(key)).append(":").append(json);
  return *this;
}

void Record::write() {
  line_ += "}\n";
  if (is_wanted() && ::write(log_file(), line_.data(), line_.size()) < 0) crash("the log could not be written");
}

void record_call(std::string_view symbol) {
  static const bool is_traced = setting("FAKE_CUDA_TRACE", 0) != 0;
  if (is_traced) Record("call").add("symbol", symbol).write();
}

void record_violation(std::string_view what) { std::fprintf(stderr, "fake driver: %s\n", std::string(what).c_str()); }

void crash(std::string_view what) {
  record_violation(what);
  std::abort();
}

}  // namespace fake
