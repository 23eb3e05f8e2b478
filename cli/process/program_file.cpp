#include "process/program_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <vector>

#include "support/file_descriptor.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

// As in the kernel.
constexpr int kMostInterpreters = 4;
constexpr std::size_t kLongestFirstLine = 256;
constexpr std::uint64_t kLargestTable = 64 << 20;

/// Reads parts of a file. What lies past its end reads as zeros.
class Parts {
 public:
  explicit Parts(const std::string& path) : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}

  template <class Item>
  std::vector<Item> list(std::uint64_t offset, std::uint64_t count) const {
    std::vector<Item> items(std::min(count, kLargestTable / sizeof(Item)));
    [[maybe_unused]] const ssize_t got =
        ::pread(file_.get(), items.data(), items.size() * sizeof(Item), static_cast<off_t>(offset));
    return items;
  }

  template <class Item>
  Item one(std::uint64_t offset) const {
    return list<Item>(offset, 1).front();
  }

  /// Up to the first zero.
  std::string text(std::uint64_t offset, std::size_t longest) const {
    const std::vector<char> bytes = list<char>(offset, longest);
    return {bytes.begin(), std::ranges::find(bytes, '\0')};
  }

 private:
  FileDescriptor file_;
};

template <class Header, class Segment>
std::optional<ProgramFile> describe(const std::string& path, const Parts& file) {
  const auto header = file.one<Header>(0);
  if (header.e_phnum == 0) return std::nullopt;
  ProgramFile program{path, sizeof(Header) == sizeof(Elf32_Ehdr)};
  for (const Segment& segment : file.list<Segment>(header.e_phoff, header.e_phnum)) {
    if (segment.p_type == PT_INTERP) program.loader = file.text(segment.p_offset, PATH_MAX);
  }
  return program;
}

bool is_executable_file(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && ::access(path.c_str(), X_OK) == 0;
}

std::string path_of(const std::string& command) {
  if (command.find('/') != std::string::npos) return command;
  const std::string folders = environment("PATH");
  for (const std::string_view folder : split(folders, ":")) {
    if (std::string path = concat(folder, '/', command); is_executable_file(path)) return path;
  }
  return "";
}

}  // namespace

std::optional<ProgramFile> find_program_file(const std::string& command) {
  std::string path = path_of(command);
  for (int depth = 0; depth <= kMostInterpreters && is_executable_file(path); ++depth) {
    const Parts file(path);
    const std::string start = file.text(0, kLongestFirstLine);
    if (start.starts_with(ELFMAG)) {
      return start[EI_CLASS] == ELFCLASS32 ? describe<Elf32_Ehdr, Elf32_Phdr>(path, file)
                                           : describe<Elf64_Ehdr, Elf64_Phdr>(path, file);
    }
    if (!start.starts_with("#!")) break;
    const std::vector<std::string_view> words = split(std::string_view(start).substr(2, start.find('\n') - 2), " \t");
    if (words.empty()) break;
    path = words.front().ends_with("/env") && words.size() > 1 ? path_of(std::string(words[1])) : std::string(words[0]);
  }
  return std::nullopt;
}

std::string weak_driver_reference_in(const ProgramFile& program) {
  if (program.is_32_bit) return "";
  const Parts file(program.path);
  const auto header = file.one<Elf64_Ehdr>(0);
  const auto sections = file.list<Elf64_Shdr>(header.e_shoff, header.e_shnum);
  const auto table = std::ranges::find(sections, SHT_DYNSYM, &Elf64_Shdr::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) return "";
  for (const Elf64_Sym& symbol : file.list<Elf64_Sym>(table->sh_offset, table->sh_size / sizeof(Elf64_Sym))) {
    if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) != STB_WEAK) continue;
    std::string name = file.text(sections[table->sh_link].sh_offset + symbol.st_name, NAME_MAX);
    if (name.starts_with("cu") && name[2] >= 'A' && name[2] <= 'Z') return name;
  }
  return "";
}

}  // namespace elastic::cli
