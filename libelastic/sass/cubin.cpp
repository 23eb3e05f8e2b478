#include "sass/cubin.h"

#include <algorithm>
#include <cstring>

#include "image/bytes.h"
#include "image/cubin.h"
#include "image/elf_file.h"
#include "support/text.h"

namespace elastic::sass {
namespace {

constexpr std::uint32_t kAbsoluteAddress = 2;
constexpr std::uint64_t kLargestBank = 1 << 16;
constexpr std::uint64_t kLargestAlignment = 4096;

Error damaged(std::string_view how) { return Error{concat("damaged cubin: ", how)}; }

/// Names may share their tails, but not to the point of costing far more than their table.
class Names {
 public:
  explicit Names(std::string_view table) : table_(table), room_(16 * table.size()) {}

  std::optional<std::string_view> at(std::uint64_t offset) {
    const std::string_view name = image::string_at(table_, offset);
    if (name.size() > room_) return std::nullopt;
    room_ -= name.size();
    return name;
  }

 private:
  std::string_view table_;
  std::uint64_t room_;
};

}  // namespace

Result<Cubin> Cubin::read(std::string bytes) {
  Cubin cubin;
  cubin.bytes_ = std::make_unique<const std::string>(std::move(bytes));
  for (const auto step : {&Cubin::read_sections, &Cubin::read_symbols, &Cubin::read_relocations}) {
    if (const Result<> done = (cubin.*step)(); !done) return done.error();
  }
  auto attributes = read_attributes(cubin.sections_[cubin.find_section(".nv.info")].bytes);
  if (!attributes) return damaged(attributes.error().message);
  cubin.attributes_ = *std::move(attributes);
  return cubin;
}

Result<> Cubin::read_sections() {
  const auto file = image::ElfFile::read(*bytes_);
  if (!file) return file.error();
  header_ = file->header();
  if (header_.e_machine != EM_CUDA || header_.e_type != ET_EXEC) return Error{"it is no linked cubin"};
  registers_ = image::registers_by_symbol(*file);
  Names names(file->contents_of(header_.e_shstrndx));
  for (const Elf64_Shdr& header : file->section_headers("")) {
    const auto name = names.at(header.sh_name);
    if (!name || header.sh_addralign > kLargestAlignment) return damaged("a section has a wrong header");
    sections_.push_back({*name, header, sections_.empty() ? "" : file->contents_of(sections_.size())});
  }
  if (sections_.empty() || sections_.size() != header_.e_shnum) return damaged("a section has no name");
  owned_.resize(sections_.size());
  for (std::uint32_t index = 0; index < sections_.size(); ++index) {
    const Section& section = sections_[index];
    const std::uint32_t owner = section.header.sh_info;
    const bool is_part = section.header.sh_type != SHT_SYMTAB && (section.header.sh_flags & SHF_EXECINSTR) == 0 &&
                         !section.is_relocation() && owner < sections_.size() &&
                         (sections_[owner].header.sh_flags & SHF_EXECINSTR) != 0;
    if (is_part) owned_[owner].parts.push_back(index);
  }
  return {};
}

Result<> Cubin::read_symbols() {
  const Section& table = sections_[find_section(".symtab")];
  if (table.header.sh_type != SHT_SYMTAB || table.header.sh_link >= sections_.size())
    return damaged("it has no symbols");
  Names names(sections_[table.header.sh_link].bytes);
  while (const auto record = image::read_at<Elf64_Sym>(table.bytes, symbols_.size() * sizeof(Elf64_Sym))) {
    const auto name = names.at(record->st_name);
    if (!name || record->st_shndx >= sections_.size()) return damaged("a symbol has no name or no section");
    if (!image::defines_kernel(*record)) {
      if (ELF64_ST_TYPE(record->st_info) != STT_FUNC && record->st_size != 0) ++variables_[*name];
      if (ELF64_ST_TYPE(record->st_info) == STT_FUNC)
        owned_[record->st_shndx].routines.push_back(static_cast<std::uint32_t>(record->st_value / sizeof(Word)));
    } else if (kernels_.emplace(*name, symbols_.size()).second) {
      kernel_names_.push_back(*name);
    } else {
      // Two units of a linked program may each have a static kernel of one name.
      kernels_[*name] = 0;
    }
    symbols_.push_back({*name, *record});
  }
  return {};
}

Result<> Cubin::read_relocations() {
  const std::uint32_t addresses = find_section(".nv.constant4");
  std::uint64_t room = bytes_->size();
  for (const Section& section : sections_) {
    const std::uint32_t target = section.header.sh_info;
    if (!section.is_relocation() || section.bytes.empty()) continue;
    if (target == 0 || target >= sections_.size()) return damaged("relocations have no section");
    owned_[target].has_relocations = true;
    if (target != addresses) continue;
    if (section.bytes.size() > room) return damaged("its sections overlap");
    room -= section.bytes.size();
    const std::size_t size = section.header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (std::size_t at = 0; at + size <= section.bytes.size(); at += size) {
      Elf64_Rela relocation{};
      std::memcpy(&relocation, section.bytes.data() + at, size);
      const auto slot = image::read_at<std::int64_t>(sections_[addresses].bytes, relocation.r_offset);
      if (!slot || ELF64_R_SYM(relocation.r_info) >= symbols_.size()) return damaged("a relocation is out of bounds");
      if (section.header.sh_type == SHT_REL) relocation.r_addend = *slot;
      if (ELF64_R_TYPE(relocation.r_info) == kAbsoluteAddress) addresses_[relocation.r_offset] = relocation;
    }
  }
  return {};
}

std::uint32_t Cubin::find_section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? 0 : static_cast<std::uint32_t>(found - sections_.begin());
}

Result<Kernel> Cubin::kernel(std::string_view name) const {
  const auto found = kernels_.find(name);
  if (found == kernels_.end() || found->second == 0) return Error{"not exactly one kernel has its name"};
  const Elf64_Sym& symbol = symbols_[found->second].record;
  const std::string_view code = sections_[symbol.st_shndx].bytes;
  const auto registers = registers_.find(found->second);
  if (symbol.st_value != 0 || code.empty() || code.size() % sizeof(Word) != 0 || registers == registers_.end())
    return damaged("a kernel has no code, or no count of registers");

  const Owned& owned = owned_[symbol.st_shndx];
  Kernel kernel{.symbol = found->second,
                .code_section = symbol.st_shndx,
                .code = std::vector<Word>(code.size() / sizeof(Word)),
                .routines = owned.routines,
                .registers = registers->second,
                .has_relocations = owned.has_relocations};
  std::memcpy(static_cast<void*>(kernel.code.data()), code.data(), code.size());
  for (const std::uint32_t index : owned.parts) {
    const Section& part = sections_[index];
    kernel.has_relocations = kernel.has_relocations || owned_[index].has_relocations;
    if (part.name.starts_with(".nv.info.")) {
      auto attributes = read_attributes(part.bytes);
      if (!attributes) return damaged(attributes.error().message);
      kernel.attributes = *std::move(attributes);
    } else if (part.name.starts_with(".nv.constant0.") && part.bytes.size() <= kLargestBank) {
      kernel.launch_bank_bytes = static_cast<std::uint32_t>(part.bytes.size());
    } else if (part.name.starts_with(".nv.shared.") && part.header.sh_type == SHT_NOBITS) {
      kernel.shared_bytes = static_cast<std::uint32_t>(part.header.sh_size);
    } else if (!part.name.starts_with(".nv.constant2.") || part.bytes.size() > kLargestBank) {
      return Error{concat("it has the section ", part.name.substr(0, part.name.rfind('.')))};
    }
  }
  if (kernel.attributes.empty() || kernel.launch_bank_bytes == 0) return damaged("a kernel lacks a section");
  return kernel;
}

}  // namespace elastic::sass
