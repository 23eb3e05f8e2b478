// Each script finds the subcommand among the words so far, and then offers what that one takes.

#include <memory>

#include "commands/commands.h"
#include "support/text.h"

namespace elastic::cli {
namespace {

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += concat(text.empty() ? "" : " ", word);
  return text;
}

/// In single quotes, in a way that all three shells read alike.
std::string in_single_quotes(std::string_view text) {
  std::string result = "'";
  for (const char c : text) result += c == '\'' ? "'\\''" : std::string(1, c);
  return result + '\'';
}

bool takes_path(const Option& option) {
  return option.value == "FILE" || option.value == "DIR" || option.value == "OUT";
}

void add_bash_cases(std::string& script, const Command& command, const std::string& path) {
  std::vector<std::string> options = {"--help"};
  std::vector<std::string> words;
  std::string values;
  bool takes_files = false;
  for (const Option& option : command.options) {
    if (option.is_positional()) {
      words.insert(words.end(), option.choices.begin(), option.choices.end());
      takes_files = takes_files || option.choices.empty();
      continue;
    }
    options.push_back(option.name);
    const std::string offer = option.value == "DIR" ? "-d" : takes_path(option) ? "-f" : joined(option.choices);
    if (!option.value.empty()) values += concat(" [", option.name, "]=", in_single_quotes(offer));
  }
  for (const Command& subcommand : command.subcommands) words.push_back(subcommand.name);
  const std::string rest = command.needs_program() ? "-c" : takes_files ? "-f" : joined(words);
  script += concat("    ", in_single_quotes(path), ") options=", in_single_quotes(joined(options)),
                   " rest=", in_single_quotes(rest), " values=(", values, ") ;;\n");
  for (const Command& subcommand : command.subcommands)
    add_bash_cases(script, subcommand, concat(path, ' ', subcommand.name));
}

std::string bash_script(const Command& root) {
  std::string script = "_elastic_describe() {\n  case $1 in\n";
  add_bash_cases(script, root, root.name);
  return script + R"sh(    *) return 1 ;;
  esac
}

_elastic() {
  local current=${COMP_WORDS[COMP_CWORD]} command=elastic options rest offer index word
  local -A values
  _elastic_describe "$command"
  for ((index = 1; index < COMP_CWORD; index++)); do
    word=${COMP_WORDS[index]}
    if [[ $word == --?* && -n ${values[$word]+known} ]]; then
      [[ ${COMP_WORDS[index + 1]} == = ]] && ((index++))
      ((++index >= COMP_CWORD)) && options='' rest=${values[$word]} current=${current#=}
    elif [[ $word == -- ]]; then
      options='' values=()
    elif [[ $word != -* && $rest == -c ]]; then
      options='' rest=-f values=()
    elif [[ $word != -* ]] && _elastic_describe "$command $word"; then
      command+=" $word"
    fi
  done
  if [[ $current == -* || -z $rest && -n $options ]]; then
    offer=(-W "$options")
  elif [[ $rest == -? ]]; then
    offer=("$rest")
    compopt -o filenames 2>/dev/null
  else
    offer=(-W "$rest")
  fi
  mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$current")
}

complete -F _elastic elastic
)sh";
}

std::string zsh_specification(const Option& option) {
  const std::string action = !option.choices.empty()                        ? concat('(', joined(option.choices), ')')
                             : option.value == "DIR"                        ? "_files -/"
                             : takes_path(option) || option.is_positional() ? "_files"
                                                                            : " ";
  if (option.is_positional()) return concat(option.is_repeated ? "*:" : ":", option.name, ':', action);
  std::string help;
  for (const char c : option.help) help += concat(c == '[' || c == ']' || c == ':' ? "\\" : "", c);
  if (option.value.empty()) return concat(option.name, '[', help, ']');
  return concat(option.name, "=[", help, "]:", option.value, ':', action);
}

void add_zsh_functions(std::string& script, const Command& command, const std::string& function) {
  script += concat(function, "() {\n  local context state state_descr line\n  typeset -A opt_args\n  _arguments -S ",
                   command.needs_program() ? "-A '-*' " : "", "'--help[Print the help]'");
  for (const Option& option : command.options) script += " \\\n    " + in_single_quotes(zsh_specification(option));
  if (command.needs_program()) script += " \\\n    '*::COMMAND:_normal'";
  if (!command.subcommands.empty()) {
    script += " \\\n    ':subcommand:->name' '*::argument:->rest' && return\n  local -a names=(\n";
    for (const Command& subcommand : command.subcommands) {
      script += concat("    ", in_single_quotes(concat(subcommand.name, ':', subcommand.summary)), '\n');
    }
    script += concat("  )\n  case $state in\n    name) _describe subcommand names ;;\n    rest) (($+functions[",
                     function, "_$line[1]])) && ", function, "_$line[1] ;;\n  esac");
  }
  script += "\n}\n\n";
  for (const Command& subcommand : command.subcommands)
    add_zsh_functions(script, subcommand, concat(function, '_', subcommand.name));
}

std::string zsh_script(const Command& root) {
  std::string script = "#compdef elastic\n\n";
  add_zsh_functions(script, root, "_elastic");
  // It may be loaded from $fpath, or sourced.
  return script + "if [[ $funcstack[1] == _elastic ]]; then _elastic \"$@\"; else compdef _elastic elastic; fi\n";
}

void add_fish_lines(std::string& script, const Command& command, const std::string& condition) {
  std::vector<std::string> names;
  names.reserve(command.subcommands.size());
  for (const Command& subcommand : command.subcommands) names.push_back(subcommand.name);
  const std::string here = names.empty() ? condition : concat(condition, "; and not __elastic_has ", joined(names));
  const std::string start = concat("complete -c elastic -n ", in_single_quotes(here));
  for (const Option& option : command.options) {
    script += start;
    if (!option.is_positional())
      script += concat(" -n __elastic_takes_options -l ", option.name.substr(2), option.value.empty() ? "" : " -r");
    if (!option.choices.empty()) {
      script += " -f -a " + in_single_quotes(joined(option.choices));
    } else {
      script += takes_path(option) || option.is_positional() ? " -F" : " -f";
    }
    script += concat(" -d ", in_single_quotes(option.help), '\n');
  }
  if (command.needs_program()) script += start + " -F -a '(__fish_complete_command)'\n";
  for (const Command& subcommand : command.subcommands) {
    script += concat(start, " -a ", subcommand.name, " -d ", in_single_quotes(subcommand.summary), '\n');
    add_fish_lines(script, subcommand, concat(condition, "; and __elastic_has ", subcommand.name));
  }
}

std::string fish_script(const Command& root) {
  std::string script = R"sh(# Whether one of these names comes before any "--".
function __elastic_has
    for word in (commandline -opc)[2..-1]
        test "$word" = --; and return 1
        contains -- $word $argv; and return 0
    end
    return 1
end

function __elastic_takes_options
    not contains -- -- (commandline -opc)
end

complete -c elastic -f
complete -c elastic -n __elastic_takes_options -l help -d 'Print the help'
)sh";
  add_fish_lines(script, root, "true");
  return script;
}

}  // namespace

Command completion_command(const Command& root) {
  const auto shell = std::make_shared<std::string>();
  Option argument = required(text_option("SHELL", "SHELL", "The shell to print it for", *shell));
  argument.choices = {"bash", "zsh", "fish"};
  return {.name = "completion",
          .summary = "Print a script that makes a shell complete this command",
          .options = {argument},
          .examples = {{"source <(elastic completion bash)", "In ~/.bashrc; the same goes for zsh, after compinit."},
                       {"elastic completion fish > ~/.config/fish/completions/elastic.fish", "Once, for fish."}},
          .action = [shell, &root] {
            return print(*shell == "bash" ? bash_script(root) : *shell == "zsh" ? zsh_script(root) : fish_script(root));
          }};
}

}  // namespace elastic::cli
