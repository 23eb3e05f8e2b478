#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace elastic::image {

/// The sections of a 64-bit ELF file, of host or device code. It borrows the bytes.
class ElfFile {
 public:
  static bool starts(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

  /// Checks that every section lies within the bytes. It reads only the headers.
  static Result<ElfFile> read(std::string_view bytes);

  const Elf64_Ehdr& header() const { return header_; }

  /// Where the last of its tables and sections ends.
  std::uint64_t size() const;

  std::string_view bytes() const { return bytes_.substr(0, size()); }

  /// The contents of the sections whose name starts with `prefix`.
  std::vector<std::string_view> sections(std::string_view prefix) const;

  /// Their headers, which also give the size of a section that takes no room in the file.
  std::vector<Elf64_Shdr> section_headers(std::string_view prefix) const;

  /// The contents of the first of them, or nothing.
  std::string_view section(std::string_view prefix) const;

  /// Nothing if there is no such section.
  std::string_view contents_of(std::uint64_t index) const;

  struct Symbols {
    std::string_view records;  ///< Of Elf64_Sym.
    std::string_view names;
  };
  Symbols symbols() const;

 private:
  std::string_view bytes_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Shdr> sections_;
  std::string_view section_names_;
};

}  // namespace elastic::image
