#include "image/line_table.h"

#include <algorithm>
#include <map>
#include <optional>

#include "image/bytes.h"

namespace elastic::image {
namespace {

/// Reads zeros past the end.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : bytes_(bytes) {}

  std::uint64_t position() const { return position_; }
  void move_to(std::uint64_t position) { position_ = position; }

  template <class Number>
  Number take() {
    position_ += sizeof(Number);
    return read_at<Number>(bytes_, position_ - sizeof(Number)).value_or(0);
  }

  std::uint64_t take_leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const auto byte = take<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return is_signed && byte >= 0x40 ? value - (std::uint64_t{0x80} << shift) : value;
    }
    return value;
  }

 private:
  std::string_view bytes_;
  std::uint64_t position_ = 0;
};

/// The code that each address in the table is relative to, by the address's place in the table.
std::map<std::uint64_t, std::string_view> relocations_of(const ElfFile& cubin) {
  std::map<std::uint64_t, std::string_view> code_at;
  const auto add = [&](std::uint64_t place, std::uint64_t info, std::uint64_t addend) {
    const auto symbol = read_at<Elf64_Sym>(cubin.symbols().records, ELF64_R_SYM(info) * sizeof(Elf64_Sym));
    const std::string_view code = symbol ? cubin.contents_of(symbol->st_shndx) : "";
    if (!code.empty()) code_at[place] = code.substr(std::min(code.size(), symbol->st_value + addend));
  };
  const std::string_view with_addends = cubin.section(".rela.debug_line");
  for (std::uint64_t at = 0; const auto each = read_at<Elf64_Rela>(with_addends, at); at += sizeof(Elf64_Rela))
    add(each->r_offset, each->r_info, each->r_addend);
  const std::string_view plain = cubin.section(".rel.debug_line");
  for (std::uint64_t at = 0; const auto each = read_at<Elf64_Rel>(plain, at); at += sizeof(Elf64_Rel))
    add(each->r_offset, each->r_info, 0);
  return code_at;
}

/// DWARF's state machine, with only the address and the line.
class LineProgram {
 public:
  explicit LineProgram(const ElfFile& cubin) : table_(cubin.section(".debug_line")), code_at_(relocations_of(cubin)) {}

  std::vector<LineOfCode> run() && {
    while (cursor_.position() < table_.size()) run_unit();
    return std::move(lines_);
  }

 private:
  enum Opcode : std::uint8_t { kExtended, kCopy, kAdvance, kAdvanceLine, kAdvanceByMost = 8, kAdvanceByFixed };
  enum Extended : std::uint8_t { kEndSequence = 1, kSetAddress };

  struct Row {
    std::uint64_t address = 0;
    std::uint64_t line = 1;
  };

  void run_unit() {
    std::uint64_t end = cursor_.take<std::uint32_t>();
    end = std::min(end + cursor_.position(), table_.size());
    cursor_.take<std::uint16_t>();
    std::uint64_t start = cursor_.take<std::uint32_t>();
    start += cursor_.position();
    const unsigned step = cursor_.take<std::uint8_t>();
    cursor_.take<std::uint8_t>();
    const std::int64_t line_base = cursor_.take<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse): a number.
    const unsigned line_range = std::max<unsigned>(cursor_.take<std::uint8_t>(), 1);
    const unsigned first_special = cursor_.take<std::uint8_t>();
    const std::uint64_t operand_counts = cursor_.position();

    for (cursor_.move_to(start); cursor_.position() < end;) {
      const unsigned opcode = cursor_.take<std::uint8_t>();
      if (opcode >= first_special) {
        row_.address += (opcode - first_special) / line_range * step;
        row_.line += line_base + (opcode - first_special) % line_range;
        add_row();
        continue;
      }
      switch (opcode) {
        case kExtended: run_extended(); break;
        case kCopy: add_row(); break;
        case kAdvance: row_.address += cursor_.take_leb128() * step; break;
        case kAdvanceLine: row_.line += cursor_.take_leb128(true); break;
        case kAdvanceByMost: row_.address += (255 - first_special) / line_range * step; break;
        case kAdvanceByFixed: row_.address += cursor_.take<std::uint16_t>(); break;
        default:
          for (auto left = read_at<std::uint8_t>(table_, operand_counts + opcode - 1).value_or(0); left != 0; --left)
            cursor_.take_leb128();
      }
    }
    cursor_.move_to(end);
  }

  void run_extended() {
    std::uint64_t end = std::min(cursor_.take_leb128(), table_.size());
    end += cursor_.position();
    const auto opcode = cursor_.take<std::uint8_t>();
    if (opcode == kEndSequence) {
      add_row();
      row_ = {};
      last_.reset();
    } else if (opcode == kSetAddress) {
      code_ = code_at_[cursor_.position()];
      row_.address = cursor_.take<std::uint64_t>();
    }
    cursor_.move_to(end);
  }

  void add_row() {
    if (last_ && last_->address < std::min(row_.address, code_.size()))
      lines_.push_back(
          {static_cast<std::uint32_t>(last_->line), code_.substr(last_->address, row_.address - last_->address)});
    last_ = row_;
  }

  std::string_view table_;
  std::map<std::uint64_t, std::string_view> code_at_;
  Cursor cursor_{table_};
  std::string_view code_;
  Row row_;
  std::optional<Row> last_;
  std::vector<LineOfCode> lines_;
};

}  // namespace

std::vector<LineOfCode> read_line_table(const ElfFile& cubin) { return LineProgram(cubin).run(); }

}  // namespace elastic::image
