#include "ptx/parse_instruction.h"

#include "ptx/constant.h"
#include "ptx/parse.h"
#include "support/text.h"

namespace elastic::ptx {
namespace {

void parse_operand(Lexer& lexer, Operand& operand, int depth);

/// A quick guess, so that most lists are allocated once and at their size.
std::size_t likely_operands(std::string_view text, char close) {
  constexpr std::size_t kLookahead = 160;
  std::size_t count = 1;
  for (const char c : text.substr(0, kLookahead)) {
    if (c == close) break;
    if (c == ',') ++count;
  }
  return count;
}

void parse_list(Lexer& lexer, std::vector<Operand>& operands, char close, int depth) {
  if (depth > kMaxOperandDepth) lexer.fail(concat("an operand nests more than ", kMaxOperandDepth, " deep"));
  operands.reserve(likely_operands(lexer.rest(), close));
  do {
    parse_operand(lexer, operands.emplace_back(), depth);
  } while (lexer.accept(','));
  lexer.expect(close);
}

/// Whether a name follows the current token, as in `!p` and the `-a` of video instructions.
bool precedes_name(Lexer lexer) {
  lexer.take();
  return lexer.at(Token::Kind::word) && lexer.peek().text != "WARP_SZ";
}

void parse_name(Lexer& lexer, Operand& operand, int depth) {
  lexer.take_dotted(operand.text);
  if (lexer.accept('[')) parse_list(lexer, operand.parts, ']', depth + 1);
  if (lexer.at('+') || lexer.at('-')) operand.offset = static_cast<std::int64_t>(parse_integer(lexer));
}

void parse_term(Lexer& lexer, Operand& operand, int depth) {
  if (lexer.at(Token::Kind::word) && lexer.peek().text != "WARP_SZ") {
    parse_name(lexer, operand, depth);
  } else if (lexer.accept('[')) {
    operand.kind = Operand::Kind::address;
    parse_list(lexer, operand.parts, ']', depth + 1);
  } else if (lexer.accept('{')) {
    operand.kind = Operand::Kind::vector;
    parse_list(lexer, operand.parts, '}', depth + 1);
  } else if ((lexer.at('!') || lexer.at('-')) && precedes_name(lexer)) {
    operand.negated = lexer.take() == "!";
    if (!operand.negated) operand.text = "-";
    parse_name(lexer, operand, depth);
  } else {
    operand.kind = Operand::Kind::literal;
    operand.text = parse_literal(lexer);
  }
}

void parse_operand(Lexer& lexer, Operand& operand, int depth) {
  parse_term(lexer, operand, depth);
  if (!lexer.accept('|')) return;
  Operand pair{.kind = Operand::Kind::pair};
  pair.parts.push_back(std::move(operand));
  parse_term(lexer, pair.parts.emplace_back(), depth);
  operand = std::move(pair);
}

/// Only in calls do parentheses make a list; elsewhere they group a constant expression.
void parse_call_operands(Lexer& lexer, std::vector<Operand>& operands) {
  do {
    Operand& operand = operands.emplace_back();
    if (lexer.accept('(')) {
      operand.kind = Operand::Kind::list;
      if (!lexer.accept(')')) parse_list(lexer, operand.parts, ')', 1);
    } else {
      parse_operand(lexer, operand, 0);
    }
  } while (lexer.accept(','));
  lexer.expect(';');
}

}  // namespace

void parse_operands(Lexer& lexer, Instruction& instruction) {
  if (lexer.accept(';')) return;
  if (instruction.opcode.starts_with("call")) {
    parse_call_operands(lexer, instruction.operands);
  } else {
    parse_list(lexer, instruction.operands, ';', 0);
  }
}

}  // namespace elastic::ptx
