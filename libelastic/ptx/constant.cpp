#include "ptx/constant.h"

#include <array>
#include <bit>
#include <limits>

#include "ptx/parse.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::ptx {
namespace {

/// PTX evaluates constants as 64-bit integers or doubles.
struct Constant {
  enum class Type : std::uint8_t { s64, u64, f64 };
  Type type = Type::s64;
  std::uint64_t bits = 0;

  bool is_real() const { return type == Type::f64; }
  std::int64_t as_signed() const { return static_cast<std::int64_t>(bits); }
  double as_real() const {
    if (is_real()) return std::bit_cast<double>(bits);
    return type == Type::u64 ? static_cast<double>(bits) : static_cast<double>(as_signed());
  }
};

Constant real(double value) { return {Constant::Type::f64, std::bit_cast<std::uint64_t>(value)}; }
Constant truth(bool value) { return {Constant::Type::s64, value ? 1U : 0U}; }

bool has_prefix(std::string_view number, char lower_case) {
  return number.size() > 2 && number[0] == '0' && (number[1] | ' ') == lower_case;
}

std::optional<Constant> value_of(std::string_view number) {
  if (has_prefix(number, 'f') || has_prefix(number, 'd')) {
    const bool is_single = has_prefix(number, 'f');
    const auto bits = number_in<std::uint64_t>(number.substr(2), 16);
    if (!bits || number.size() != (is_single ? 10U : 18U)) return std::nullopt;
    return real(is_single ? std::bit_cast<float>(static_cast<std::uint32_t>(*bits)) : std::bit_cast<double>(*bits));
  }
  if (const auto bits = integer_value(number)) {
    const bool is_unsigned = number.ends_with('U') || *bits > std::numeric_limits<std::int64_t>::max();
    return Constant{is_unsigned ? Constant::Type::u64 : Constant::Type::s64, *bits};
  }
  if (number.find_first_of(".eE") == std::string_view::npos) return std::nullopt;
  const auto value = decimal_number(number);
  return value ? std::optional(real(*value)) : std::nullopt;
}

struct Operator {
  std::string_view text;
  int precedence = 0;
};

// Longer spellings come first.
constexpr std::array<Operator, 18> kOperators = {{
    {"||", 1},
    {"&&", 2},
    {"==", 6},
    {"!=", 6},
    {"<=", 7},
    {">=", 7},
    {"<<", 8},
    {">>", 8},
    {"|", 3},
    {"^", 4},
    {"&", 5},
    {"<", 7},
    {">", 7},
    {"+", 9},
    {"-", 9},
    {"*", 10},
    {"/", 10},
    {"%", 10},
}};

template <class Number>
std::optional<bool> compare(std::string_view op, Number a, Number b) {
  if (op == "==") return a == b;
  if (op == "!=") return a != b;
  if (op == "<") return a < b;
  if (op == ">") return a > b;
  if (op == "<=") return a <= b;
  if (op == ">=") return a >= b;
  return std::nullopt;
}

class Expression {
 public:
  explicit Expression(Lexer& lexer) : lexer_(lexer) {}

  Constant conditional(int depth) {
    const Constant condition = binary(1, depth);
    if (!lexer_.accept('?')) return condition;
    const Constant chosen = conditional(depth + 1);
    lexer_.expect(':');
    const Constant otherwise = conditional(depth + 1);
    return integer(condition).bits != 0 ? chosen : otherwise;
  }

  Constant integer(Constant value) const {
    if (value.is_real()) lexer_.fail("expected an integer, found a floating-point number");
    return value;
  }

  /// Whether the text read so far was more than one number and its sign.
  bool folded() const { return folded_; }

 private:
  Operator next_operator() const {
    if (!lexer_.at(Token::Kind::symbol) || lexer_.at(',') || lexer_.at(';') || lexer_.at(']')) return {};
    for (const Operator& op : kOperators) {
      if (lexer_.rest().starts_with(op.text)) return op;
    }
    return {};
  }

  Constant binary(int precedence, int depth) {
    Constant left = unary(depth);
    for (Operator op = next_operator(); op.precedence >= precedence; op = next_operator()) {
      for (std::size_t i = 0; i < op.text.size(); ++i) lexer_.take();
      const Constant right = binary(op.precedence + 1, depth + 1);
      left = left.is_real() || right.is_real() ? on_reals(op.text, left.as_real(), right.as_real())
                                               : on_integers(op.text, left, right);
      folded_ = true;
    }
    return left;
  }

  Constant unary(int depth) {
    if (depth > kMaxOperandDepth) lexer_.fail(concat("an expression nests more than ", kMaxOperandDepth, " deep"));
    if (lexer_.at(Token::Kind::number)) {
      const auto value = value_of(lexer_.peek().text);
      if (!value) lexer_.fail_expecting("a number of at most 64 bits");
      lexer_.take();
      return *value;
    }
    if (lexer_.accept('-')) {
      const Constant value = unary(depth + 1);
      return value.is_real() ? real(-value.as_real()) : Constant{value.type, 0 - value.bits};
    }
    folded_ = true;
    if (lexer_.accept('+')) return unary(depth + 1);
    if (lexer_.accept('!')) return truth(integer(unary(depth + 1)).bits == 0);
    if (lexer_.accept('~')) return {Constant::Type::u64, ~integer(unary(depth + 1)).bits};
    if (lexer_.accept("WARP_SZ")) return {Constant::Type::s64, 32};
    if (!lexer_.accept('(')) lexer_.fail_expecting("an operand");
    return cast_or_group(depth + 1);
  }

  Constant cast_or_group(int depth) {
    const bool to_signed = lexer_.accept(".s64");
    if (to_signed || lexer_.accept(".u64")) {
      lexer_.expect(')');
      return {to_signed ? Constant::Type::s64 : Constant::Type::u64, integer(unary(depth)).bits};
    }
    const Constant value = conditional(depth);
    lexer_.expect(')');
    return value;
  }

  Constant on_reals(std::string_view op, double a, double b) const {
    if (const auto result = compare(op, a, b)) return truth(*result);
    if (op == "+") return real(a + b);
    if (op == "-") return real(a - b);
    if (op == "*") return real(a * b);
    if (op != "/") lexer_.fail(concat("'", op, "' needs integers"));
    if (b == 0) lexer_.fail("a constant is divided by zero");
    return real(a / b);
  }

  Constant on_integers(std::string_view op, Constant a, Constant b) const {
    const bool is_signed = a.type == Constant::Type::s64 && b.type == Constant::Type::s64;
    const Constant::Type type = is_signed ? Constant::Type::s64 : Constant::Type::u64;
    if (const auto result = is_signed ? compare(op, a.as_signed(), b.as_signed()) : compare(op, a.bits, b.bits)) {
      return truth(*result);
    }
    if (op == "||") return truth(a.bits != 0 || b.bits != 0);
    if (op == "&&") return truth(a.bits != 0 && b.bits != 0);
    const std::uint64_t shift = b.bits % 64;
    switch (op.front()) {
      case '+': return {type, a.bits + b.bits};
      case '-': return {type, a.bits - b.bits};
      case '*': return {type, a.bits * b.bits};
      case '&': return {Constant::Type::u64, a.bits & b.bits};
      case '|': return {Constant::Type::u64, a.bits | b.bits};
      case '^': return {Constant::Type::u64, a.bits ^ b.bits};
      case '<': return {a.type, a.bits << shift};
      case '>':
        return {a.type,
                a.type == Constant::Type::u64 ? a.bits >> shift : static_cast<std::uint64_t>(a.as_signed() >> shift)};
      default: break;
    }
    if (b.bits == 0) lexer_.fail("a constant is divided by zero");
    if (op == "%") return {Constant::Type::s64, a.bits % b.bits};
    if (!is_signed) return {type, a.bits / b.bits};
    return {type, b.as_signed() == -1 ? 0 - a.bits : static_cast<std::uint64_t>(a.as_signed() / b.as_signed())};
  }

  Lexer& lexer_;
  bool folded_ = false;
};

std::string literal_of(Constant value) {
  if (value.type == Constant::Type::s64) return std::to_string(value.as_signed());
  if (value.type == Constant::Type::u64) return concat(value.bits, value.as_signed() < 0 ? "U" : "");
  std::string text = "0d";
  for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789ABCDEF"[(value.bits >> shift) % 16];
  return text;
}

}  // namespace

std::optional<std::uint64_t> integer_value(std::string_view literal) {
  const bool is_negative = literal.starts_with('-');
  if (is_negative) literal.remove_prefix(1);
  if (literal.ends_with('U')) literal.remove_suffix(1);
  int base = literal.starts_with('0') ? 8 : 10;
  if (has_prefix(literal, 'x') || has_prefix(literal, 'b')) {
    base = has_prefix(literal, 'x') ? 16 : 2;
    literal.remove_prefix(2);
  }
  const auto bits = number_in<std::uint64_t>(literal, base);
  return bits && is_negative ? 0 - *bits : bits;
}

std::string parse_literal(Lexer& lexer) {
  const bool is_negative = lexer.at('-');
  const std::string_view start = lexer.rest();
  Expression expression(lexer);
  const Constant value = expression.conditional(0);
  const std::string_view written = lexer.taken_since(start);
  const bool is_plain = !expression.folded() && (!is_negative || (written[1] >= '0' && written[1] <= '9')) &&
                        written.find('?') == std::string_view::npos;
  return is_plain ? std::string(written) : literal_of(value);
}

std::uint64_t parse_integer(Lexer& lexer) {
  Expression expression(lexer);
  return expression.integer(expression.conditional(0)).bits;
}

}  // namespace elastic::ptx
