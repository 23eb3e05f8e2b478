#include "ptx/lexer.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace elastic::ptx {
namespace {

enum class Letter : std::uint8_t { invalid, blank, comment, symbol, quote, dot, percent, digit, name };

constexpr std::array<Letter, 256> kLetters = [] {
  std::array<Letter, 256> letters{};
  const auto set = [&letters](std::string_view characters, Letter letter) {
    for (const char c : characters) letters[static_cast<unsigned char>(c)] = letter;
  };
  set(" \t\r\n\v\f", Letter::blank);
  set("/#", Letter::comment);
  set("{}()[]<>,;:@!|&^~+-*=?", Letter::symbol);
  set("\"", Letter::quote);
  set(".", Letter::dot);
  set("%", Letter::percent);
  set("0123456789", Letter::digit);
  set("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$", Letter::name);
  return letters;
}();

Letter letter_of(char c) { return kLetters[static_cast<unsigned char>(c)]; }
bool continues_name(char c) { return letter_of(c) >= Letter::digit; }

}  // namespace

Lexer::Lexer(std::string_view text) {
  while (text.ends_with('\0')) text.remove_suffix(1);
  begin_ = next_ = taken_end_ = text.data();
  end_ = begin_ + text.size();
  advance();
}

bool Lexer::accept(std::string_view text) {
  if (token_.text != text) return false;
  take();
  return true;
}

void Lexer::expect(char symbol) {
  if (!accept(symbol)) fail_expecting(concat('\'', symbol, '\''));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expecting(what);
  return take();
}

void Lexer::take_dotted(std::string& text) {
  text += take();
  while (at(Token::Kind::keyword)) text += take();
}

std::string_view Lexer::taken_since(std::string_view rest) const {
  return {rest.data(), std::max(rest.data(), taken_end_)};
}

void Lexer::fail(std::string_view problem) const {
  const char* place = at(Token::Kind::end) ? taken_end_ : token_.text.data();
  throw SyntaxError{concat("line ", 1 + std::count(begin_, place, '\n'), ": ", problem)};
}

void Lexer::fail_expecting(std::string_view what) const {
  constexpr std::size_t kLongestQuote = 40;
  if (at(Token::Kind::end)) fail(concat("expected ", what, ", but the PTX ends here (is it truncated?)"));
  fail(concat("expected ", what, ", found '", printable(token_.text.substr(0, kLongestQuote)), "'"));
}

void Lexer::advance() {
  skip_blanks();
  const char* start = next_;
  token_ = {next_ == end_ ? Token::Kind::end : Token::Kind::symbol, {start, start}};
  if (next_ == end_) return;

  Letter letter = letter_of(*next_);
  if (letter == Letter::percent && !continues_name(ahead(1))) letter = Letter::symbol;
  if (letter == Letter::dot && letter_of(ahead(1)) == Letter::digit) letter = Letter::digit;
  switch (letter) {
    case Letter::percent:
    case Letter::name:
      token_.kind = Token::Kind::word;
      skip_name();
      while (ahead(0) == '.' && continues_name(ahead(1))) skip_dotted_part();
      break;
    case Letter::dot:
      token_.kind = Token::Kind::keyword;
      skip_dotted_part();
      break;
    case Letter::digit:
      token_.kind = Token::Kind::number;
      skip_number();
      break;
    case Letter::quote:
      token_.kind = Token::Kind::string;
      skip_string();
      break;
    case Letter::invalid: fail(concat("unexpected byte ", static_cast<unsigned char>(*next_)));
    default: ++next_;
  }
  token_.text = {start, next_};
}

void Lexer::skip_blanks() {
  while (next_ != end_) {
    const Letter letter = letter_of(*next_);
    if (letter == Letter::blank) {
      ++next_;
    } else if (letter != Letter::comment || !skip_comment()) {
      return;
    }
  }
}

bool Lexer::skip_comment() {
  const std::string_view text(next_, end_);
  const bool is_line_marker =
      text.starts_with("#line") || (text.starts_with("# ") && letter_of(ahead(2)) == Letter::digit);
  if (text.starts_with("//") || is_line_marker) {
    next_ += std::min(text.find('\n'), text.size());
    return true;
  }
  if (!text.starts_with("/*")) return false;
  const std::size_t close = text.find("*/", 2);
  if (close == std::string_view::npos) {
    token_ = {Token::Kind::symbol, text.substr(0, 2)};
    fail("a comment never ends (is the PTX truncated?)");
  }
  next_ += close + 2;
  return true;
}

void Lexer::skip_name() {
  const char* next = next_ + 1;
  while (next != end_ && continues_name(*next)) ++next;
  next_ = next;
}

void Lexer::skip_dotted_part() {
  skip_name();
  while (ahead(0) == ':' && ahead(1) == ':') {
    ++next_;
    skip_name();
  }
}

void Lexer::skip_number() {
  const bool is_decimal = *next_ != '0' || letter_of(ahead(1)) != Letter::name || ahead(1) == 'e' || ahead(1) == 'E';
  skip_name();
  if (!is_decimal) return;
  if (ahead(0) == '.') skip_name();
  const bool in_exponent = next_[-1] == 'e' || next_[-1] == 'E';
  if (in_exponent && (ahead(0) == '+' || ahead(0) == '-')) skip_name();
}

void Lexer::skip_string() {
  const std::size_t close = std::string_view(next_, end_).find('"', 1);
  if (close == std::string_view::npos) fail("a string never ends (is the PTX truncated?)");
  next_ += close + 1;
}

}  // namespace elastic::ptx
