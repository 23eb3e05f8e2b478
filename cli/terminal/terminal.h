#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

// Colours and tables. Whatever passes through here is made printable, so it may be anyone's text.
namespace elastic::cli {

enum class Colour : std::uint8_t { plain, bold, faint, green, yellow, red };

/// What a stream can show.
struct Terminal {
  bool is_interactive = false;  ///< A person watches it, and lines can be redrawn.
  bool has_colour = false;      ///< Interactive, and NO_COLOR is unset or empty.
  std::size_t columns = 0;      ///< 0 if lines may have any length.

  static Terminal of(std::FILE* stream);

  std::string paint(Colour colour, std::string_view text) const;
  /// Lines that end in '\n', each after `indent` spaces, broken between words to fit the columns.
  std::string paragraph(std::string_view text, std::size_t indent, Colour colour = Colour::plain) const;
};

/// At most `columns` characters, the last three being "..." if it was cut.
std::string shortened(std::string_view text, std::size_t columns);

/// With that many digits after the point.
std::string fixed(double number, int decimals);

/// "1 kernel", "2 kernels". `plural` is for nouns that take more than an "s".
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

struct Cell {
  Cell(std::string cell_text, Colour cell_colour = Colour::plain) : text(std::move(cell_text)), colour(cell_colour) {}
  Cell(const char* cell_text) : text(cell_text) {}

  std::string text;
  Colour colour = Colour::plain;
};

/// Columns as wide as their widest cell. The last is not padded, so put long names there.
class Table {
 public:
  /// A heading that starts with '>' aligns its column to the right. If all are empty, there is no line of headings.
  explicit Table(std::vector<std::string> headings);

  void add_row(std::vector<Cell> cells);
  /// A paragraph under the last row.
  void add_note(std::string text);

  std::string render(const Terminal& terminal) const;

 private:
  struct Row {
    std::vector<Cell> cells;
    std::vector<std::string> notes;
  };

  std::vector<bool> aligns_right_;
  std::vector<Row> rows_;
};

}  // namespace elastic::cli
