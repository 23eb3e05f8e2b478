#include "ptx/parse_declaration.h"

#include <limits>

#include "ptx/constant.h"
#include "ptx/words.h"
#include "support/text.h"

namespace elastic::ptx {
namespace {

using Kind = Token::Kind;

std::uint32_t narrow(const Lexer& lexer, std::optional<std::uint64_t> value) {
  if (!value || *value > std::numeric_limits<std::uint32_t>::max())
    lexer.fail("expected an integer of at most 32 bits");
  return static_cast<std::uint32_t>(*value);
}

std::uint32_t parse_count(Lexer& lexer) { return narrow(lexer, integer_value(lexer.expect(Kind::number, "a number"))); }

/// Takes one token, or a whole bracketed group.
void skip_group(Lexer& lexer) {
  std::size_t depth = 0;
  do {
    if (lexer.at(Kind::end)) lexer.fail_expecting(depth == 0 ? "';'" : "a closing bracket");
    if (lexer.at('{') || lexer.at('(')) {
      ++depth;
    } else if (lexer.at('}') || lexer.at(')')) {
      if (depth == 0) lexer.fail_expecting("';'");
      --depth;
    }
    lexer.take();
  } while (depth > 0);
}

void add_attribute(Variable& variable, std::string_view text) {
  if (!variable.attributes.empty()) variable.attributes += ' ';
  variable.attributes += text;
}

void parse_pointer_attribute(Lexer& lexer, Variable& variable) {
  add_attribute(variable, ".ptr");
  if (is_state_space(lexer.peek().text)) add_attribute(variable, lexer.take());
  if (lexer.accept(".align")) add_attribute(variable, concat(".align ", parse_count(lexer)));
}

/// Reads all that comes before the name.
Variable parse_variable_type(Lexer& lexer) {
  if (!is_state_space(lexer.peek().text)) lexer.fail_expecting("a state space such as .param");
  Variable variable{.space = std::string(lexer.take())};
  while (lexer.at(Kind::keyword)) {
    const std::string_view keyword = lexer.peek().text;
    if (keyword == ".attribute") {
      add_attribute(variable, parse_attribute(lexer));
    } else if (lexer.accept(".ptr")) {
      parse_pointer_attribute(lexer, variable);
    } else if (lexer.accept(".align")) {
      variable.alignment = parse_count(lexer);
    } else if (is_one_of(keyword, {".v2", ".v4", ".v8"})) {
      variable.lanes = static_cast<std::uint32_t>(lexer.take().back() - '0');
    } else if (variable.type.empty()) {
      variable.type = lexer.take();
    } else {
      lexer.fail_expecting("a name");
    }
  }
  if (variable.type.empty()) lexer.fail_expecting("a type");
  // Each declared name gets a copy.
  constexpr std::size_t kLongestType = 256;
  if (variable.type.size() + variable.attributes.size() > kLongestType)
    lexer.fail(concat("a type is longer than ", kLongestType, " characters"));
  return variable;
}

void parse_variable_name(Lexer& lexer, Variable& variable) {
  variable.name = lexer.expect(Kind::word, "a name");
  if (lexer.accept('<')) {
    variable.range = parse_count(lexer);
    lexer.expect('>');
  }
  while (lexer.accept('[')) {
    variable.dimensions.push_back(lexer.at(']') ? 0 : parse_integer(lexer));
    lexer.expect(']');
  }
}

void parse_initializer(Lexer& lexer, Variable& variable) {
  const std::string_view start = lexer.rest();
  if (lexer.at(',') || lexer.at(';')) lexer.fail_expecting("a value");
  while (!lexer.at(',') && !lexer.at(';')) skip_group(lexer);
  variable.initializer = lexer.taken_since(start);
  // The initializers of opaque types name properties, not variables.
  if (variable.type.ends_with("ref")) return;
  for (const std::string_view name : names_in(variable.initializer)) {
    if (variable.mentions.empty() || variable.mentions.back() != name) variable.mentions.emplace_back(name);
  }
}

void skip_numbers(Lexer& lexer) {
  while (lexer.at(Kind::number)) lexer.take();
}

/// `.loc 1 2 3, function_name label+4, inlined_at 1 2 3`
void skip_location(Lexer& lexer) {
  skip_numbers(lexer);
  while (lexer.accept(',')) {
    if (lexer.accept("function_name")) {
      if (!lexer.at(Kind::keyword) && !lexer.at(Kind::word)) lexer.fail_expecting("a label");
      lexer.take();
      if (lexer.accept('+')) lexer.expect(Kind::number, "an offset");
    } else {
      lexer.expect(Kind::word, "inlined_at");
      skip_numbers(lexer);
    }
  }
}

void skip_section(Lexer& lexer) {
  if (!lexer.at(Kind::keyword) && !lexer.at(Kind::word)) lexer.fail_expecting("a section's name");
  while (lexer.at(Kind::keyword) || lexer.at(Kind::word)) lexer.take();
  if (!lexer.at('{')) lexer.fail_expecting("'{'");
  skip_group(lexer);
}

void skip_arguments(Lexer& lexer, std::string_view directive) {
  if (ends_with_semicolon(directive)) {
    while (!lexer.at(';')) skip_group(lexer);
  } else if (directive == ".loc") {
    skip_location(lexer);
  } else if (directive == ".section") {
    skip_section(lexer);
  } else if (directive == ".target") {
    do {
      lexer.expect(Kind::word, "a target");
    } while (lexer.accept(','));
  } else {
    while (lexer.at(Kind::number) || lexer.at(Kind::string) || lexer.at(',')) lexer.take();
  }
}

}  // namespace

bool is_linkage(std::string_view keyword) { return is_one_of(keyword, {".visible", ".extern", ".weak", ".common"}); }

bool is_state_space(std::string_view keyword) {
  return is_one_of(keyword, {".reg", ".param", ".shared", ".local", ".global", ".const", ".tex"});
}

std::vector<Variable> parse_variables(Lexer& lexer, std::string_view linkage) {
  Variable common = parse_variable_type(lexer);
  common.linkage = linkage;
  std::vector<Variable> variables;
  do {
    Variable& variable = variables.emplace_back(common);
    parse_variable_name(lexer, variable);
    if (lexer.accept('=')) parse_initializer(lexer, variable);
  } while (lexer.accept(','));
  lexer.expect(';');
  return variables;
}

std::vector<Variable> parse_parameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept('(') || lexer.accept(')')) return parameters;
  do {
    parse_variable_name(lexer, parameters.emplace_back(parse_variable_type(lexer)));
  } while (lexer.accept(','));
  lexer.expect(')');
  return parameters;
}

std::string_view parse_attribute(Lexer& lexer) {
  const std::string_view start = lexer.rest();
  if (!lexer.accept(".attribute")) return {};
  if (!lexer.at('(')) lexer.fail_expecting("'('");
  skip_group(lexer);
  return lexer.taken_since(start);
}

bool ends_with_semicolon(std::string_view directive) {
  return is_one_of(directive, {".pragma", ".callprototype", ".branchtargets", ".calltargets", ".alias"});
}

Directive parse_directive(Lexer& lexer) {
  Directive directive{.name = std::string(lexer.take())};
  const std::string_view start = lexer.rest();
  skip_arguments(lexer, directive.name);
  directive.arguments = lexer.taken_since(start);
  if (ends_with_semicolon(directive.name)) lexer.expect(';');
  return directive;
}

std::vector<std::string_view> names_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (Lexer lexer(text); !lexer.at(Kind::end);) {
    const bool is_word = lexer.at(Kind::word);
    const std::string_view name = lexer.take();
    if (is_word && name != "WARP_SZ" && !(name == "generic" && lexer.at('('))) names.push_back(name);
  }
  return names;
}

}  // namespace elastic::ptx
