#include "sass/write_cubin.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "image/bytes.h"

namespace elastic::sass {
namespace {

using image::bytes_of;

constexpr auto kModuleSections = std::to_array<std::string_view>(
    {".shstrtab", ".strtab", ".symtab", ".note.nv.tkinfo", ".note.nv.cuinfo", ".note.nv.cuver", ".nv.info",
     ".nv.compat", ".nv.callgraph", ".nv.rel.action", ".nv.constant4", ".nv.shared.reserved.0"});

/// Before CUDA 13, the header of a kernel's code also has its registers and barriers.
constexpr unsigned kRegistersInInfo = 24;
constexpr std::uint64_t kOneBarrierInFlags = 1 << 20;
constexpr std::uint64_t kBarriersInFlags = 0x1f * kOneBarrierInFlags;

std::uint32_t add_name(std::string& table, std::string_view name) {
  const auto offset = static_cast<std::uint32_t>(table.size());
  table.append(name).push_back('\0');
  return offset;
}

void align(std::string& bytes, std::uint64_t to) {
  if (to > 1) bytes.resize((bytes.size() + to - 1) / to * to);
}

class Writer {
 public:
  Writer(const Cubin& original, const Kernel& kernel, bool with_constant_variables)
      : original_(original),
        kernel_(kernel),
        new_sections_(original.sections().size()),
        new_symbols_(original.symbols().size()) {
    choose_sections(with_constant_variables);
    choose_symbols();
  }

  Written write() && {
    Written written{std::string(sizeof(Elf64_Ehdr), '\0')};
    std::vector<Elf64_Shdr> headers;
    headers.reserve(kept_.size());
    std::string names;
    for (const std::uint32_t index : kept_) headers.push_back(header_of(index, names));
    for (std::size_t i = 1; i < kept_.size(); ++i) {
      Elf64_Shdr& header = headers[i];
      align(written.bytes, header.sh_addralign);
      header.sh_offset = written.bytes.size();
      if (original_.sections()[kept_[i]].name == ".nv.constant4") written.addresses_at = header.sh_offset;
      if (header.sh_type == SHT_NOBITS) continue;
      written.bytes += kept_[i] == original_.header().e_shstrndx ? names : contents_of(kept_[i]);
      header.sh_size = written.bytes.size() - header.sh_offset;
    }
    add_tables(written.bytes, headers);
    return written;
  }

 private:
  void choose_sections(bool with_constant_variables) {
    const std::vector<std::uint32_t>& parts = original_.parts_of(kernel_);
    const std::uint32_t addresses = original_.find_section(".nv.constant4");
    for (std::uint32_t index = 0; index < original_.sections().size(); ++index) {
      const Section& section = original_.sections()[index];
      const bool is_kept =
          index == 0 || index == kernel_.code_section || std::ranges::count(parts, index) != 0 ||
          (section.is_relocation() && addresses != 0 && section.header.sh_info == addresses) ||
          (with_constant_variables && section.name == ".nv.constant3") ||
          (std::ranges::count(kModuleSections, section.name) != 0 && original_.find_section(section.name) == index);
      if (!is_kept) continue;
      new_sections_[index] = static_cast<std::uint32_t>(kept_.size());
      kept_.push_back(index);
    }
  }

  void choose_symbols() {
    const std::vector<std::uint32_t> externals = words_of(kernel_.attributes, Name::externals);
    for (std::uint32_t index = 0; index < original_.symbols().size(); ++index) {
      const auto& [name, old] = original_.symbols()[index];
      const bool is_needed_from_outside =
          name.starts_with(".nv.reservedSmem") || std::ranges::count(externals, index) != 0;
      if (index != 0 && (old.st_shndx == SHN_UNDEF ? !is_needed_from_outside : new_sections_[old.st_shndx] == 0))
        continue;
      new_symbols_[index] = static_cast<std::uint32_t>(symbols_.size());
      Elf64_Sym& symbol = symbols_.emplace_back(old);
      symbol.st_name = add_name(symbol_names_, name);
      symbol.st_shndx = static_cast<Elf64_Section>(new_sections_[old.st_shndx]);
      if (index == kernel_.symbol) symbol.st_size = kernel_.code.size() * sizeof(Word);
      if (ELF64_ST_TYPE(old.st_info) == STT_SECTION &&
          original_.sections()[old.st_shndx].name.starts_with(".nv.constant0."))
        launch_bank_symbol_ = new_symbols_[index];
    }
  }

  /// 0 if it was left out.
  std::uint32_t symbol_for(std::uint64_t old) const { return old < new_symbols_.size() ? new_symbols_[old] : 0; }
  std::uint32_t section_for(std::uint32_t old) const { return old < new_sections_.size() ? new_sections_[old] : 0; }

  Elf64_Shdr header_of(std::uint32_t index, std::string& names) const {
    Elf64_Shdr header = original_.sections()[index].header;
    header.sh_name = add_name(names, original_.sections()[index].name);
    header.sh_link = section_for(header.sh_link);
    if (header.sh_type == SHT_SYMTAB) {
      const std::span before(new_symbols_.data(), std::min<std::size_t>(header.sh_info, new_symbols_.size()));
      header.sh_info = before.empty() ? 0 : std::ranges::max(before) + 1;
    } else if (index != kernel_.code_section) {
      header.sh_info = section_for(header.sh_info);
    } else if (header.sh_info >> kRegistersInInfo == 0) {
      header.sh_info = symbol_for(kernel_.symbol);
    } else {
      header.sh_info = symbol_for(kernel_.symbol) | kernel_.registers << kRegistersInInfo;
      const bool has_barrier = std::ranges::count(kernel_.attributes, Name::barriers, &Attribute::name) != 0;
      if (has_barrier && (header.sh_flags & kBarriersInFlags) == 0) header.sh_flags |= kOneBarrierInFlags;
    }
    return header;
  }

  std::string contents_of(std::uint32_t index) const {
    const Section& section = original_.sections()[index];
    std::string bytes(section.bytes);
    if (index == kernel_.code_section) return std::string(bytes_of(std::span(kernel_.code)));
    if (section.name == ".strtab") return symbol_names_;
    if (section.name == ".symtab") return std::string(bytes_of(std::span(symbols_)));
    if (section.name == ".nv.info") return write_attributes(module_attributes());
    if (section.name.starts_with(".nv.info.")) return write_attributes(kernel_attributes());
    if (section.name == ".nv.callgraph") return calls_in(section.bytes);
    if (section.header.sh_type == SHT_RELA) return relocations_in<Elf64_Rela>(section.bytes);
    if (section.header.sh_type == SHT_REL) return relocations_in<Elf64_Rel>(section.bytes);
    if (section.name.starts_with(".nv.constant0.")) bytes.resize(kernel_.launch_bank_bytes);
    if (section.name == ".nv.constant4") {
      for (const auto& [offset, relocation] : original_.addresses()) {
        if (!is_external(ELF64_R_SYM(relocation.r_info)))
          std::memcpy(&bytes[offset], &relocation.r_addend, sizeof relocation.r_addend);
      }
    }
    return bytes;
  }

  Attributes module_attributes() const {
    Attributes kept;
    for (const Attribute& old : original_.attributes()) {
      if (old.words.empty()) kept.push_back(old);
      if (!old.is_of_function() || symbol_for(old.words[0]) == 0) continue;
      const bool is_changed = old.name == Name::registers && old.words[0] == kernel_.symbol;
      kept.emplace_back(old).words = {symbol_for(old.words[0]), is_changed ? kernel_.registers : old.words[1]};
    }
    return kept;
  }

  Attributes kernel_attributes() const {
    Attributes attributes = kernel_.attributes;
    for (auto& [format, name, value, words] : attributes) {
      if (name == Name::parameter_bank && !words.empty()) words[0] = launch_bank_symbol_;
      if (name != Name::externals) continue;
      for (std::uint32_t& symbol : words) symbol = symbol_for(symbol);
    }
    return attributes;
  }

  /// Pairs of caller and callee. Those without a caller begin a list, and only the first list is of direct calls.
  std::string calls_in(std::string_view section) const {
    using Call = std::array<std::uint32_t, 2>;
    std::vector<Call> kept;
    int lists = 0;
    for (std::size_t at = 0; const auto call = image::read_at<Call>(section, at); at += sizeof(Call)) {
      const auto [caller, callee] = *call;
      lists += caller == 0 ? 1 : 0;
      if (caller == 0) kept.push_back(*call);
      if (lists == 1 && symbol_for(caller) != 0 && symbol_for(callee) != 0)
        kept.push_back({symbol_for(caller), symbol_for(callee)});
    }
    return std::string(bytes_of(std::span(kept)));
  }

  bool is_external(std::uint64_t old) const {
    return symbol_for(old) != 0 && symbols_[symbol_for(old)].st_shndx == SHN_UNDEF;
  }

  template <class Relocation>
  std::string relocations_in(std::string_view section) const {
    std::vector<Relocation> kept;
    for (std::size_t at = 0; const auto old = image::read_at<Relocation>(section, at); at += sizeof(Relocation)) {
      const std::uint64_t symbol = ELF64_R_SYM(old->r_info);
      if (is_external(symbol))
        kept.emplace_back(*old).r_info = ELF64_R_INFO(symbol_for(symbol), ELF64_R_TYPE(old->r_info));
    }
    return std::string(bytes_of(std::span(kept)));
  }

  /// As the assembler does, each run of loaded sections with the same rights is a segment.
  static std::vector<Elf64_Phdr> segments_of(std::span<const Elf64_Shdr> sections) {
    std::vector<Elf64_Phdr> segments;
    for (const Elf64_Shdr& section : sections) {
      if ((section.sh_flags & SHF_ALLOC) == 0) continue;
      const Elf64_Word rights = PF_R | ((section.sh_flags & SHF_WRITE) != 0 ? PF_W : 0) |
                                ((section.sh_flags & SHF_EXECINSTR) != 0 ? PF_X : 0);
      if (segments.empty() || segments.back().p_flags != rights)
        segments.push_back({.p_type = PT_LOAD, .p_flags = rights, .p_offset = section.sh_offset, .p_align = 8});
      Elf64_Phdr& segment = segments.back();
      if (section.sh_type == SHT_NOBITS) {
        segment.p_memsz += section.sh_size;
      } else {
        segment.p_memsz = segment.p_filesz = section.sh_offset + section.sh_size - segment.p_offset;
      }
    }
    return segments;
  }

  void add_tables(std::string& bytes, std::span<const Elf64_Shdr> sections) const {
    Elf64_Ehdr header = original_.header();
    align(bytes, alignof(Elf64_Shdr));
    header.e_shoff = bytes.size();
    header.e_shnum = static_cast<Elf64_Half>(sections.size());
    header.e_shstrndx = static_cast<Elf64_Half>(section_for(header.e_shstrndx));
    bytes += bytes_of(sections);

    std::vector<Elf64_Phdr> segments = segments_of(sections);
    const std::uint64_t size = (segments.size() + 2) * sizeof(Elf64_Phdr);
    header.e_phoff = bytes.size();
    for (const Elf64_Word type : {PT_LOAD, PT_PHDR})
      segments.insert(segments.begin(), {type, PF_R, header.e_phoff, 0, 0, size, size, 8});
    header.e_phentsize = sizeof(Elf64_Phdr);
    header.e_phnum = static_cast<Elf64_Half>(segments.size());
    bytes += bytes_of(std::span(segments));
    std::memcpy(bytes.data(), &header, sizeof header);
  }

  const Cubin& original_;
  const Kernel& kernel_;
  std::vector<std::uint32_t> kept_;  ///< The original's sections.
  std::vector<std::uint32_t> new_sections_;
  std::vector<std::uint32_t> new_symbols_;
  std::vector<Elf64_Sym> symbols_;
  std::string symbol_names_;
  std::uint32_t launch_bank_symbol_ = 0;
};

}  // namespace

Written write_cubin(const Cubin& original, const Kernel& kernel, bool with_constant_variables) {
  return Writer(original, kernel, with_constant_variables).write();
}

}  // namespace elastic::sass
