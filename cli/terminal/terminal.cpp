#include "terminal/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

constexpr std::size_t kGap = 2;
constexpr std::size_t kNoteIndent = 4;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

std::size_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

}  // namespace

Terminal Terminal::of(std::FILE* stream) {
  if (::isatty(::fileno(stream)) == 0 || environment("TERM") == "dumb") return {};
  winsize size{};
  ::ioctl(::fileno(stream), TIOCGWINSZ, &size);
  return {true, environment("NO_COLOR").empty(), size.ws_col};
}

std::string Terminal::paint(Colour colour, std::string_view text) const {
  constexpr std::array kCodes = {0, 1, 2, 32, 33, 31};
  if (!has_colour || colour == Colour::plain) return printable(text);
  return concat("\x1b[", kCodes.at(static_cast<std::size_t>(colour)), 'm', printable(text), "\x1b[0m");
}

std::string Terminal::paragraph(std::string_view text, std::size_t indent, Colour colour) const {
  std::string lines;
  std::string line;
  const auto end_line = [&] {
    lines += concat(std::string(indent, ' '), paint(colour, line), '\n');
    line.clear();
  };
  for (const std::string_view word : split(text, " ")) {
    if (columns != 0 && !line.empty() && indent + width_of(line) + 1 + width_of(word) > columns) end_line();
    line += concat(line.empty() ? "" : " ", word);
  }
  end_line();
  return lines;
}

std::string shortened(std::string_view text, std::size_t columns) {
  if (width_of(text) <= columns) return std::string(text);
  const std::string_view dots = std::string_view("...").substr(0, columns);
  std::size_t end = 0;
  for (std::size_t kept = 0; !starts_character(text[end]) || kept++ < columns - dots.size();) ++end;
  return concat(text.substr(0, end), dots);
}

std::string fixed(double number, int decimals) {
  std::string text(std::snprintf(nullptr, 0, "%.*f", decimals, number), '\0');
  std::snprintf(text.data(), text.size() + 1, "%.*f", decimals, number);
  return text;
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return concat("1 ", noun);
  return plural.empty() ? concat(count, ' ', noun, 's') : concat(count, ' ', plural);
}

Table::Table(std::vector<std::string> headings) {
  Row row;
  for (std::string& heading : headings) {
    aligns_right_.push_back(heading.starts_with('>'));
    if (aligns_right_.back()) heading.erase(0, 1);
    row.cells.emplace_back(heading, Colour::bold);
  }
  if (!std::ranges::all_of(headings, &std::string::empty)) rows_.push_back(std::move(row));
}

void Table::add_row(std::vector<Cell> cells) {
  cells.resize(aligns_right_.size(), "");
  rows_.push_back({std::move(cells), {}});
}

void Table::add_note(std::string text) { rows_.back().notes.push_back(std::move(text)); }

std::string Table::render(const Terminal& terminal) const {
  std::vector<std::size_t> widths(aligns_right_.size());
  for (const Row& row : rows_) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row.cells[column].text));
    }
  }
  std::string text;
  for (const Row& row : rows_) {
    std::size_t owed_spaces = 0;  // Written only before more text, so that no line ends in blanks.
    for (std::size_t column = 0; column < widths.size(); ++column) {
      const Cell& cell = row.cells[column];
      const std::size_t padding = widths[column] - width_of(cell.text);
      if (aligns_right_[column]) owed_spaces += padding;
      if (!cell.text.empty()) {
        text += std::string(std::exchange(owed_spaces, 0), ' ') + terminal.paint(cell.colour, cell.text);
      }
      owed_spaces += kGap + (aligns_right_[column] ? 0 : padding);
    }
    text += '\n';
    for (const std::string& note : row.notes) text += terminal.paragraph(note, kNoteIndent, Colour::faint);
  }
  return text;
}

}  // namespace elastic::cli
