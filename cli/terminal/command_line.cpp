#include "terminal/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "support/text.h"

namespace elastic::cli {
namespace {

const Command* find_subcommand(const Command& command, const std::string& name) {
  const auto found = std::ranges::find(command.subcommands, name, &Command::name);
  return found == command.subcommands.end() ? nullptr : &*found;
}

struct ProgramFormatter : CLI::Formatter {
  explicit ProgramFormatter(bool is_optional) : is_optional_(is_optional) {}

  std::string make_usage(const CLI::App* app, std::string name) const override {
    return concat(is_optional_ ? Formatter::make_usage(app, name) + "   or: " : "Usage: ", name,
                  " [OPTIONS] -- COMMAND [ARGUMENT...]\n");
  }

 private:
  bool is_optional_;
};

void describe(CLI::App& app, const Option& option) {
  const auto take = [&option](const std::string& text) {
    if (const Result<> taken = option.take(text); !taken)
      throw CLI::ValidationError(option.name, taken.error().message);
  };
  if (!option.is_positional() && option.value.empty()) {
    app.add_flag_callback(
        option.name, [take] { take(""); }, option.help);
    return;
  }
  const auto take_value = [&option, take](const std::string& text) {
    // Most likely a variable that is not set, which must not pass for the default.
    if (text.empty()) throw CLI::ValidationError(option.name, "must not be empty");
    take(text);
  };
  const auto take_each = [take_value](const std::vector<std::string>& texts) {
    std::ranges::for_each(texts, take_value);
  };
  CLI::Option& added = option.is_repeated
                           ? *app.add_option_function<std::vector<std::string>>(option.name, take_each, option.help)
                           : *app.add_option_function<std::string>(option.name, take_value, option.help);
  added.type_name(option.is_positional() ? "" : option.value)->required(option.is_required);
  if (!option.choices.empty()) added.check(CLI::IsMember(option.choices));
}

void describe(CLI::App& app, const Command& command) {
  for (const Option& option : command.options) describe(app, option);
  for (const Command& subcommand : command.subcommands) {
    describe(*app.add_subcommand(subcommand.name, subcommand.summary), subcommand);
  }
  app.require_subcommand(0, 1);
  if (command.program != nullptr) app.formatter(std::make_shared<ProgramFormatter>(command.program_is_optional));
  std::string examples;
  for (const Example& example : command.examples) examples += concat("\n  ", example.line, "\n      ", example.meaning);
  app.footer(examples.empty() ? "" : "Examples:" + examples);
}

// The program's arguments never reach CLI11, which would read "[a,b]" as a list and "--help" as its own.
void cut_off_program(const Command& command, std::vector<std::string>& arguments) {
  auto next = arguments.begin() + 1;
  while (next != arguments.end() && (next->starts_with('-') || command.program_is_optional) && *next != "--") {
    const auto option = std::ranges::find(command.options, *next, &Option::name);
    ++next;
    if (option != command.options.end() && !option->value.empty() && next != arguments.end()) ++next;
  }
  command.program->assign(next != arguments.end() && *next == "--" ? next + 1 : next, arguments.end());
  arguments.erase(next, arguments.end());
}

std::string names_of_subcommands(const Command& command) {
  std::string names;
  for (const Command& subcommand : command.subcommands) names += concat(names.empty() ? "" : ", ", subcommand.name);
  return names;
}

}  // namespace

int dispatch(const Command& root, std::vector<std::string> arguments) {
  CLI::App app(root.summary, root.name);
  app.set_version_flag("--version", "elastic " ELASTIC_VERSION);
  describe(app, root);

  const Command* first = arguments.empty() ? nullptr : find_subcommand(root, arguments.front());
  if (first != nullptr && first->program != nullptr) cut_off_program(*first, arguments);
  const std::string see_help = concat(" (see elastic ", first == nullptr ? "" : first->name + ' ', "--help)");
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    return fail(kBadUsage, error.what() + see_help);
  }

  const Command* chosen = &root;
  for (const CLI::App* level = &app; !level->get_subcommands().empty();) {
    level = level->get_subcommands().front();
    chosen = find_subcommand(*chosen, level->get_name());
  }
  if (!chosen->action) {
    return fail(kBadUsage, concat("a subcommand is required: ", names_of_subcommands(*chosen), see_help));
  }
  if (chosen->needs_program() && chosen->program->empty()) return fail(kBadUsage, "COMMAND is required" + see_help);
  return chosen->action();
}

}  // namespace elastic::cli
