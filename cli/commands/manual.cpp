#include "commands/commands.h"
#include "support/settings.h"
#include "support/text.h"

namespace elastic::cli {
namespace {

/// Text that roff prints as it is, so that it can be pasted into a shell.
std::string escaped(std::string_view text) {
  std::string roff = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    switch (c) {
      case '\\': roff += "\\e"; break;
      case '-': roff += "\\-"; break;
      case '\'': roff += "\\(aq"; break;
      case '`': roff += "\\(ga"; break;
      case '~': roff += "\\(ti"; break;
      default: roff += c;
    }
  }
  return roff;
}

std::string item(std::string_view name, std::string_view value, std::string_view meaning) {
  return concat(".TP\n\\fB", escaped(name), "\\fR", value.empty() ? "" : concat(" \\fI", escaped(value), "\\fR"), '\n',
                escaped(meaning), '\n');
}

std::string usage_of(const Command& command, const std::string& path) {
  std::string usage = command.options.empty() ? path : path + " [OPTIONS]";
  for (const Option& option : command.options) {
    const std::string name = option.name + (option.is_repeated ? "..." : "");
    if (option.is_positional())
      usage += option.is_required ? ' ' + name : concat(" [", name, ']');
    else if (option.is_required)
      usage += concat(' ', option.name, ' ', option.value);
  }
  if (command.program == nullptr) return usage;
  return usage + (command.needs_program() ? " -- COMMAND [ARGUMENT...]" : " [-- COMMAND [ARGUMENT...]]");
}

std::string examples_of(const Command& command) {
  std::string roff;
  for (const Example& example : command.examples) roff += item("$ " + example.line, "", example.meaning);
  return roff;
}

void add_sections(std::string& page, const Command& command, const std::string& path) {
  if (command.action) {
    page += concat(".SS \"", escaped(usage_of(command, path)), "\"\n", escaped(command.summary), ".\n");
    for (const Option& option : command.options) {
      std::string choices;
      for (const std::string& choice : option.choices) choices += concat(choices.empty() ? "" : "|", choice);
      page += item(option.name, choices.empty() && !option.is_positional() ? option.value : choices, option.help);
    }
    page += examples_of(command);
  }
  for (const Command& subcommand : command.subcommands)
    add_sections(page, subcommand, concat(path, ' ', subcommand.name));
}

std::string manual_of(const Command& root) {
  std::string page = concat(
      ".TH ELASTIC 1 \"\" \"elastic " ELASTIC_VERSION "\"\n.nh\n.ad l\n.SH NAME\nelastic \\- ", escaped(root.summary),
      "\n.SH SYNOPSIS\n.B elastic\n.I SUBCOMMAND\n[OPTIONS]\n.SH EXAMPLES\n", examples_of(root), ".SH SUBCOMMANDS\n");
  add_sections(page, root, root.name);
  page += ".SH ENVIRONMENT\n";
  for (const Setting& setting : settings()) page += item(setting.variable(), "", setting.meaning);
  page += item(kConfigVariable, "", "A settings file");
  page += item("NO_COLOR", "", "Unless it is empty, there are no colours");
  page += ".SH \"EXIT STATUS\"\n";
  page += item("0", "", "Done");
  page += item("1", "", "Bad input, a failed run or a failed check");
  page += item("2", "", "Bad usage");
  page += item("3", "", "The output differs between the runs of compare");
  return page + ".PP\n\\fBelastic run\\fR ends as its command does, or with 126 or 127 if that cannot be started.\n";
}

}  // namespace

Command manual_command(const Command& root) {
  return {.name = "manual",
          .summary = "Print the man page",
          .examples = {{"elastic manual | man -l -", "Read it without installing it."}},
          .action = [&root] { return print(manual_of(root)); }};
}

}  // namespace elastic::cli
