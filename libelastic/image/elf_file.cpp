#include "image/elf_file.h"

#include <algorithm>

#include "image/bytes.h"
#include "support/text.h"

namespace elastic::image {
namespace {

// Cubins give types of their own to global, local and shared memory, whose sizes are not sizes in the file.
bool takes_no_room(const Elf64_Shdr& section) {
  const std::uint32_t type = section.sh_type;
  return type == SHT_NULL || type == SHT_NOBITS || type >= SHT_LOPROC;
}

Error truncated(std::string_view part) { return Error{concat("truncated ELF file: ", part, " runs past the end")}; }

}  // namespace

Result<ElfFile> ElfFile::read(std::string_view bytes) {
  const auto header = read_at<Elf64_Ehdr>(bytes, 0);
  if (!header) return truncated("its header");
  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB) {
    return Error{"not a 64-bit little-endian ELF file"};
  }
  if (header->e_shoff == 0) return Error{"the ELF file has no section table"};
  if (header->e_shentsize != sizeof(Elf64_Shdr))
    return Error{"damaged ELF file: its section headers have a wrong size"};

  // Numbers too large for the file's header are kept in the first section's.
  const auto first = read_at<Elf64_Shdr>(bytes, header->e_shoff);
  if (!first) return truncated("its section table");
  const std::uint64_t count = header->e_shnum != 0 ? header->e_shnum : first->sh_size;
  if (count > (bytes.size() - header->e_shoff) / sizeof(Elf64_Shdr)) return truncated("its section table");
  if (!slice(bytes, header->e_phoff, std::uint64_t{header->e_phnum} * header->e_phentsize)) {
    return truncated("its segment table");
  }

  ElfFile file;
  file.bytes_ = bytes;
  file.header_ = *header;
  file.sections_.reserve(count);
  for (std::uint64_t index = 0; index < count; ++index) {
    const auto section = *read_at<Elf64_Shdr>(bytes, header->e_shoff + index * sizeof(Elf64_Shdr));
    if (!takes_no_room(section) && !slice(bytes, section.sh_offset, section.sh_size)) {
      return truncated(concat("section ", index));
    }
    file.sections_.push_back(section);
  }
  file.section_names_ = file.contents_of(header->e_shstrndx != SHN_XINDEX ? header->e_shstrndx : first->sh_link);
  return file;
}

std::uint64_t ElfFile::size() const {
  std::uint64_t end = std::max(header_.e_shoff + sections_.size() * sizeof(Elf64_Shdr),
                               header_.e_phoff + std::uint64_t{header_.e_phnum} * header_.e_phentsize);
  for (const Elf64_Shdr& section : sections_) {
    if (!takes_no_room(section)) end = std::max(end, section.sh_offset + section.sh_size);
  }
  return end;
}

std::string_view ElfFile::contents_of(std::uint64_t index) const {
  if (index >= sections_.size() || sections_[index].sh_type == SHT_NOBITS) return {};
  return slice(bytes_, sections_[index].sh_offset, sections_[index].sh_size).value_or("");
}

std::vector<std::string_view> ElfFile::sections(std::string_view prefix) const {
  std::vector<std::string_view> found;
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    if (slice(section_names_, sections_[index].sh_name, prefix.size()) == prefix) found.push_back(contents_of(index));
  }
  return found;
}

std::vector<Elf64_Shdr> ElfFile::section_headers(std::string_view prefix) const {
  std::vector<Elf64_Shdr> found;
  for (const Elf64_Shdr& section : sections_) {
    if (slice(section_names_, section.sh_name, prefix.size()) == prefix) found.push_back(section);
  }
  return found;
}

std::string_view ElfFile::section(std::string_view prefix) const {
  const std::vector<std::string_view> found = sections(prefix);
  return found.empty() ? std::string_view() : found.front();
}

ElfFile::Symbols ElfFile::symbols() const {
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    if (sections_[index].sh_type == SHT_SYMTAB) return {contents_of(index), contents_of(sections_[index].sh_link)};
  }
  return {};
}

}  // namespace elastic::image
