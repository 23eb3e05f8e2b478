#include "image/cubin.h"

#include <algorithm>
#include <map>
#include <set>

#include "image/bytes.h"
#include "image/ptx_text.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::image {
namespace {

// CUDA 12 writes ABI 7, but 8 for Blackwell. CUDA 13 writes 8.
constexpr std::uint8_t kNewAbi = 8;
constexpr std::uint32_t kOldSpecificFlag = 0x800;
constexpr std::uint32_t kNewSpecificFlag = 0x8;
constexpr std::uint8_t kKernelSymbol = 0x10;
constexpr std::uint64_t kReservedSharedBytes = 1024;

bool has_new_abi(const ElfFile& cubin) { return cubin.header().e_ident[EI_ABIVERSION] >= kNewAbi; }

/// Takes the first note off a section and gives its body.
std::string_view take_note(std::string_view& section) {
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  const Elf64_Nhdr note = read_at<Elf64_Nhdr>(section, 0).value_or(Elf64_Nhdr{});
  const std::uint64_t start = sizeof(Elf64_Nhdr) + padded(note.n_namesz);
  const std::string_view body = slice(section, start, note.n_descsz).value_or("");
  section.remove_prefix(std::min<std::uint64_t>(section.size(), start + padded(note.n_descsz)));
  return body;
}

struct Tool {
  std::string_view release;
  std::string_view options;
};

/// The tools that made the cubin: the linker, if it is linked, then the assembler for each part.
/// Cubins of the old ABI may have none.
std::vector<Tool> tools_of(const ElfFile& cubin) {
  struct ToolNote {
    std::uint32_t version, file, name, release, build, options;  // Offsets into the strings that follow.
  };
  std::vector<Tool> tools;
  for (std::string_view notes = cubin.section(".note.nv.tkinfo"); !notes.empty();) {
    const std::string_view note = take_note(notes);
    if (const auto tool = read_at<ToolNote>(note, 0)) {
      const std::string_view strings = note.substr(sizeof(ToolNote));
      tools.push_back({string_at(strings, tool->release), string_at(strings, tool->options)});
    }
  }
  return tools;
}

Target target_of(const ElfFile& cubin) {
  const std::uint32_t flags = cubin.header().e_flags;
  const bool is_new = has_new_abi(cubin);
  Target target;
  target.architecture = (is_new ? flags >> 8 : flags) & 0xFF;
  if ((flags & (is_new ? kNewSpecificFlag : kOldSpecificFlag)) != 0) target.suffix = 'a';
  // CUDA 13 leaves the suffix out of the flags.
  for (const std::string_view word : split(assembler_options_of(cubin), " =")) {
    const auto named = target_named(word);
    if (named && named->architecture == target.architecture && named->suffix != 0) target.suffix = named->suffix;
  }
  return target;
}

/// Whether every brace is closed and every kernel is there.
bool is_complete(std::string_view ptx, const std::vector<std::string>& kernels) {
  std::set<std::string_view> missing(kernels.begin(), kernels.end());
  std::int64_t depth = 0;
  for (std::string_view token = take_token(ptx); !token.empty() && depth >= 0; token = take_token(ptx)) {
    if (token == "{") ++depth;
    if (token == "}") --depth;
    if (token == ".entry") missing.erase(take_token(ptx));
  }
  return depth == 0 && missing.empty();
}

/// With -lineinfo or -g the assembler keeps its input for debuggers, a C string for each line. It blanks the lines
/// that start with a comment or with debug information.
std::optional<Entry> debug_ptx_of(const ElfFile& cubin, const Entry& code) {
  // A linked cubin has a section for each unit that had line information, and maybe code from others.
  const std::vector<std::string_view> copies = cubin.sections(".nv_debug_ptx_txt");
  if (copies.size() != 1 || copies[0].size() > kMaxCodeBytes) return std::nullopt;

  // It shares the machine code's target, which is the one that it was assembled for.
  Entry ptx{.is_ptx = true, .architecture = code.architecture, .suffix = code.suffix, .full_size = copies[0].size()};
  ptx.payload = copies[0];
  std::ranges::replace(ptx.payload, '\0', '\n');
  const auto kernels = kernels_in(cubin);
  if (!image::target_of(ptx.payload) || !kernels || !is_complete(ptx.payload, *kernels)) return std::nullopt;
  ptx.options = code.options;
  return ptx;
}

/// What .nv.info is a list of.
struct Attribute {
  std::uint8_t format;
  std::uint8_t name;
  std::uint16_t bytes;  ///< That follow, in the sized format. Otherwise the value itself.
};

struct RegisterCount {
  std::uint32_t symbol;
  std::uint32_t registers;
};

constexpr std::uint8_t kSizedFormat = 4;
constexpr std::uint8_t kRegisterCount = 0x2F;

}  // namespace

std::map<std::uint32_t, std::uint32_t> registers_by_symbol(const ElfFile& cubin) {
  std::map<std::uint32_t, std::uint32_t> registers;
  for (std::string_view list : cubin.sections(".nv.info")) {
    while (const auto attribute = read_at<Attribute>(list, 0)) {
      const std::string_view value =
          list.substr(sizeof(Attribute), attribute->format == kSizedFormat ? attribute->bytes : 0);
      list.remove_prefix(sizeof(Attribute) + value.size());
      if (attribute->name != kRegisterCount || value.size() != sizeof(RegisterCount)) continue;
      const RegisterCount count = read_at<RegisterCount>(value, 0).value_or(RegisterCount{});
      registers[count.symbol] = std::max(registers[count.symbol], count.registers);
    }
  }
  return registers;
}

bool defines_kernel(const Elf64_Sym& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kKernelSymbol) != 0 &&
         symbol.st_shndx != SHN_UNDEF;
}

Result<Unit> read_cubin(const ElfFile& cubin) {
  if (cubin.header().e_machine != EM_CUDA) return Error{"the ELF image holds host code, not a cubin"};
  const Target target = target_of(cubin);
  Entry code{.architecture = target.architecture, .suffix = target.suffix, .full_size = cubin.size()};
  code.options = assembler_options_of(cubin);
  Unit unit{{code}};
  if (is_patchable(code.architecture)) unit.entries.front().payload = cubin.bytes();
  // With several assembled parts, nothing tells whose options the PTX had.
  if (tools_of(cubin).size() > 2) return unit;
  if (auto ptx = debug_ptx_of(cubin, code)) {
    unit.entries.front().payload = cubin.bytes();
    unit.entries.push_back(std::move(*ptx));
  }
  return unit;
}

Result<std::vector<std::string>> kernels_in(const ElfFile& cubin) {
  const ElfFile::Symbols symbols = cubin.symbols();
  std::vector<std::string> kernels;
  // Names may share their tails, but not to the point of costing far more than their table.
  std::uint64_t room = 16 * symbols.names.size();
  for (std::uint64_t at = 0; const auto symbol = read_at<Elf64_Sym>(symbols.records, at); at += sizeof(Elf64_Sym)) {
    if (!defines_kernel(*symbol)) continue;
    const std::string_view name = string_at(symbols.names, symbol->st_name);
    if (name.empty() || name.size() > room) return Error{"damaged cubin: a kernel's name is not in its table of names"};
    room -= name.size();
    kernels.emplace_back(name);
  }
  return kernels;
}

std::vector<Usage> usages_in(const ElfFile& cubin) {
  std::map<std::uint32_t, std::uint32_t> registers = registers_by_symbol(cubin);
  // From sm_90 on, a kernel's section starts with the bytes that the driver reserves.
  const std::uint64_t reserved = cubin.section_headers(".nv.shared.reserved").empty() ? 0 : kReservedSharedBytes;
  std::map<std::uint32_t, std::uint32_t> shared_by_code_section;
  for (const Elf64_Shdr& shared : cubin.section_headers(".nv.shared.")) {
    shared_by_code_section[shared.sh_info] =
        static_cast<std::uint32_t>(shared.sh_size - std::min(shared.sh_size, reserved));
  }
  std::vector<Usage> usages;
  const std::string_view records = cubin.symbols().records;
  for (std::uint32_t index = 0; const auto symbol = read_at<Elf64_Sym>(records, index * sizeof(Elf64_Sym)); ++index) {
    if (defines_kernel(*symbol)) usages.push_back({registers[index], shared_by_code_section[symbol->st_shndx]});
  }
  return usages;
}

std::uint32_t most_registers_in(std::string_view cubin) {
  const auto file = ElfFile::read(cubin);
  if (!file) return 0;
  std::uint32_t most = 0;
  for (const auto& [symbol, registers] : registers_by_symbol(*file)) most = std::max(most, registers);
  return most;
}

bool has_symbol(std::string_view cubin, std::string_view name) {
  const auto file = ElfFile::read(cubin);
  if (!file) return false;
  const ElfFile::Symbols symbols = file->symbols();
  for (std::uint64_t at = 0; const auto symbol = read_at<Elf64_Sym>(symbols.records, at); at += sizeof(Elf64_Sym)) {
    if (string_at(symbols.names, symbol->st_name) == name) return true;
  }
  return false;
}

std::string_view assembler_options_of(const ElfFile& cubin) {
  const std::vector<Tool> tools = tools_of(cubin);
  return tools.empty() ? "" : tools.back().options;
}

bool is_whole_program_by_assembler_of(const ElfFile& cubin, const ElfFile& other) {
  const std::vector<Tool> own = tools_of(cubin);
  const std::vector<Tool> others = tools_of(other);
  return cubin.header().e_type == ET_EXEC && own.size() == 1 && !others.empty() &&
         own.back().release == others.back().release;
}

std::uint32_t source_architecture_of(const ElfFile& cubin) {
  if (!has_new_abi(cubin)) return cubin.header().e_flags >> 16 & 0xFF;
  std::string_view notes = cubin.section(".note.nv.cuinfo");
  return read_at<std::uint16_t>(take_note(notes), 2).value_or(0);
}

}  // namespace elastic::image
