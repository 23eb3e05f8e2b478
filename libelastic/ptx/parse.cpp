#include "ptx/parse.h"

#include <iterator>

#include "ptx/constant.h"
#include "ptx/lexer.h"
#include "ptx/parse_declaration.h"
#include "ptx/parse_instruction.h"
#include "ptx/words.h"
#include "support/text.h"

namespace elastic::ptx {
namespace {

using Kind = Token::Kind;

class Parser {
 public:
  explicit Parser(std::string_view text) : lexer_(text) {}

  Module module() {
    Module module;
    header(module);
    while (!lexer_.at(Kind::end)) item(module);
    return module;
  }

  std::vector<Statement> fragment() {
    std::vector<Statement> parsed = statements();
    if (!lexer_.at(Kind::end)) lexer_.fail_expecting("a statement");
    return parsed;
  }

 private:
  void header(Module& module) {
    if (!lexer_.accept(".version")) lexer_.fail_expecting("the .version that starts PTX");
    const std::string_view version = lexer_.peek().text;
    const std::size_t dot = version.find('.');
    const auto major = integer_value(version.substr(0, dot));
    const auto minor = integer_value(version.substr(dot + 1));
    if (dot == std::string_view::npos || !major || !minor || *major > 99 || *minor > 9) {
      lexer_.fail_expecting("a version such as 8.5");
    }
    lexer_.take();
    module.version = static_cast<std::uint32_t>(*major * 10 + *minor);

    if (!lexer_.accept(".target")) lexer_.fail_expecting(".target");
    do {
      module.targets.emplace_back(lexer_.expect(Kind::word, "a target"));
    } while (lexer_.accept(','));
  }

  void item(Module& module) {
    if (lexer_.accept(';')) return;
    const std::string_view linkage = take_linkage();
    const std::string_view keyword = lexer_.peek().text;
    if (keyword == ".entry" || keyword == ".func") {
      module.items.emplace_back(function(linkage));
    } else if (is_state_space(keyword) || !linkage.empty()) {
      for (Variable& variable : parse_variables(lexer_, linkage)) module.items.emplace_back(std::move(variable));
    } else if (lexer_.accept(".address_size")) {
      if (!is_one_of(lexer_.peek().text, {"32", "64"})) lexer_.fail_expecting("32 or 64");
      module.address_size = lexer_.take() == "32" ? 32 : 64;
    } else if (is_one_of(keyword, {".file", ".section", ".pragma", ".alias", ".loc", ".target"})) {
      module.items.emplace_back(parse_directive(lexer_));
    } else {
      lexer_.fail_expecting("a function, variable or directive");
    }
  }

  std::string_view take_linkage() { return is_linkage(lexer_.peek().text) ? lexer_.take() : std::string_view(); }

  Function function(std::string_view linkage) {
    Function function{.linkage = std::string(linkage), .is_kernel = lexer_.take() == ".entry"};
    function.attributes = parse_attribute(lexer_);
    function.results = parse_parameters(lexer_);
    function.name = lexer_.expect(Kind::word, "a function's name");
    function.parameters = parse_parameters(lexer_);
    while (lexer_.at(Kind::keyword) && !starts_item(lexer_.peek().text)) {
      function.directives.push_back(parse_directive(lexer_));
    }
    // A declaration may leave out its semicolon.
    if (lexer_.accept(';') || lexer_.at(Kind::keyword)) return function;
    lexer_.expect('{');
    function.is_defined = true;
    function.body = statements();
    lexer_.expect('}');
    return function;
  }

  static bool starts_item(std::string_view keyword) {
    return is_linkage(keyword) || is_state_space(keyword) || is_one_of(keyword, {".entry", ".func"});
  }

  /// Reads up to the end of the text, or to a brace that closes nothing read here.
  std::vector<Statement> statements() {
    body_.clear();
    int depth = 0;
    while (depth > 0 || !(lexer_.at('}') || lexer_.at(Kind::end))) {
      if (lexer_.at('{')) {
        if (++depth > kMaxScopeDepth) lexer_.fail(concat("braces nest more than ", kMaxScopeDepth, " deep"));
        lexer_.take();
        body_.emplace_back(ScopeBegin{});
      } else if (lexer_.accept('}')) {
        --depth;
        body_.emplace_back(ScopeEnd{});
      } else if (lexer_.at(Kind::keyword)) {
        declaration();
      } else if (!lexer_.accept(';')) {
        label_or_instruction();
      }
    }
    if (2 * body_.size() > body_.capacity()) return std::move(body_);
    return {std::make_move_iterator(body_.begin()), std::make_move_iterator(body_.end())};
  }

  void declaration() {
    const std::string_view linkage = take_linkage();
    const std::string_view keyword = lexer_.peek().text;
    if (is_state_space(keyword) || !linkage.empty()) {
      for (Variable& variable : parse_variables(lexer_, linkage)) body_.emplace_back(std::move(variable));
    } else if (is_one_of(keyword, {".loc", ".file", ".section", ".target"}) || ends_with_semicolon(keyword)) {
      body_.emplace_back(parse_directive(lexer_));
    } else {
      lexer_.fail_expecting("a statement");
    }
  }

  void label_or_instruction() {
    std::string_view guard;
    bool guard_negated = false;
    if (lexer_.accept('@')) {
      guard_negated = lexer_.accept('!');
      guard = lexer_.expect(Kind::word, "a predicate");
    }
    const std::string_view word = lexer_.expect(Kind::word, "a statement");
    if (guard.empty() && lexer_.accept(':')) {
      body_.emplace_back(Label{std::string(word)});
      return;
    }
    auto& instruction = std::get<Instruction>(body_.emplace_back());
    if (!guard.empty()) instruction.guard = guard;
    instruction.guard_negated = guard_negated;
    instruction.opcode = word;
    while (lexer_.at(Kind::keyword)) instruction.opcode += lexer_.take();
    parse_operands(lexer_, instruction);
  }

  Lexer lexer_;
  std::vector<Statement> body_;  ///< Reused, so that few bodies have to grow.
};

}  // namespace

Result<Module> parse(std::string_view text) {
  try {
    return Parser(text).module();
  } catch (SyntaxError& error) {
    return Error{std::move(error.message)};
  }
}

Result<std::vector<Statement>> parse_statements(std::string_view text) {
  try {
    return Parser(text).fragment();
  } catch (SyntaxError& error) {
    return Error{std::move(error.message)};
  }
}

}  // namespace elastic::ptx
