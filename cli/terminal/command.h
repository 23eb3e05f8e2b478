#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

// What the command line can hold, as plain data. Parsing, --help, shell completion and the man page all read it.
namespace elastic::cli {

inline constexpr int kBadInput = 1;
inline constexpr int kBadUsage = 2;

struct Option {
  std::string name;   ///< "--json", or "FILE" for an argument that is known by its place.
  std::string value;  ///< What follows the name, such as "ARCH"; empty for a flag. Shells complete FILE and DIR.
  std::string help;
  /// Called if the option is given. An error is bad usage, and is shown after the option's name.
  std::function<Result<>(const std::string&)> take;
  bool is_required = false;
  std::vector<std::string> choices;  ///< If there are any, no other value is taken.
  bool is_repeated = false;          ///< An argument with any number of values, each of which is taken.

  bool is_positional() const { return !name.starts_with('-'); }
};

struct Example {
  std::string line;
  std::string meaning;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<Example> examples;
  /// Runs once the options are taken, and returns the exit status. Without it, a subcommand must follow.
  std::function<int()> action;
  std::vector<Command> subcommands;
  /// If set, another program's command line must follow the options. It is put here untouched.
  std::vector<std::string>* program = nullptr;
  /// Such a command has arguments of its own too, so a program must come after "--".
  bool program_is_optional = false;

  bool needs_program() const { return program != nullptr && !program_is_optional; }
};

// A command's options point into state that its action owns, by a shared pointer.
Option flag(std::string name, std::string help, bool& is_given);
Option text_option(std::string name, std::string value, std::string help, std::string& text);
Option list_argument(std::string name, std::string help, std::vector<std::string>& texts);
Option number_option(std::string name, std::string help, unsigned& number, unsigned least, unsigned most);
Option required(Option option);

/// Writes "elastic: <cause>" as one line on stderr, and returns `status`.
int fail(int status, std::string_view cause);

/// Writes the text to stdout or the error to stderr, and returns the exit status.
int print(const Result<std::string>& output);

}  // namespace elastic::cli
