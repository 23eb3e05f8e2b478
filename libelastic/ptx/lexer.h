#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace elastic::ptx {

struct Token {
  enum class Kind : std::uint8_t {
    word,     ///< A name or opcode, with the dotted parts that touch it: %tid.x, ld.shared::cta.u32.
    keyword,  ///< One dotted part: .reg
    number,
    string,
    symbol,  ///< One character of punctuation.
    end,
  };

  Kind kind = Kind::end;
  std::string_view text;
};

/// Thrown while reading text, and turned into an Error before it leaves this folder.
struct SyntaxError {
  std::string message;
};

/// Cuts text into tokens, one at a time. Tokens point into the text.
class Lexer {
 public:
  explicit Lexer(std::string_view text);

  const Token& peek() const { return token_; }
  bool at(Token::Kind kind) const { return token_.kind == kind; }
  bool at(char symbol) const { return token_.kind == Token::Kind::symbol && token_.text.front() == symbol; }
  /// The text from the current token on.
  std::string_view rest() const { return {token_.text.data(), end_}; }

  std::string_view take() {
    const std::string_view text = token_.text;
    taken_end_ = next_;
    advance();
    return text;
  }
  bool accept(char symbol) {
    if (!at(symbol)) return false;
    take();
    return true;
  }
  bool accept(std::string_view text);
  void expect(char symbol);
  std::string_view expect(Token::Kind kind, std::string_view what);

  /// A word joined with the keywords after it, since `ld .u32` means `ld.u32`.
  void take_dotted(std::string& text);
  /// The text from the token that was current at `rest()` to the last one taken.
  std::string_view taken_since(std::string_view rest) const;

  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  void advance();
  void skip_blanks();
  bool skip_comment();
  void skip_name();
  void skip_dotted_part();
  void skip_number();
  void skip_string();
  char ahead(std::ptrdiff_t distance) const { return end_ - next_ > distance ? next_[distance] : '\0'; }

  const char* begin_;
  const char* end_;
  const char* next_;
  const char* taken_end_;
  Token token_;
};

}  // namespace elastic::ptx
