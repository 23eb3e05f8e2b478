#pragma once

#include <elf.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sass/attributes.h"
#include "sass/word.h"
#include "support/result.h"

namespace elastic::sass {

struct Section {
  std::string_view name;
  Elf64_Shdr header;
  std::string_view bytes;

  bool is_relocation() const { return header.sh_type == SHT_RELA || header.sh_type == SHT_REL; }
};

struct Symbol {
  std::string_view name;
  Elf64_Sym record;
};

/// The banks of constants that code reads.
namespace bank {
inline constexpr unsigned kLaunch = 0;     ///< What the driver says of the launch, and then the parameters.
inline constexpr unsigned kLiterals = 2;   ///< The compiler's own.
inline constexpr unsigned kVariables = 3;  ///< `__constant__` ones.
inline constexpr unsigned kAddresses = 4;  ///< Of the module's other variables, and of the driver's functions.
}  // namespace bank

/// All of a kernel that a patch may change.
struct Kernel {
  std::uint32_t symbol = 0;
  std::uint32_t code_section = 0;
  std::vector<Word> code;
  std::vector<std::uint32_t> routines;  ///< Where the functions within its code begin.
  Attributes attributes;
  std::uint32_t registers = 0;
  std::uint32_t launch_bank_bytes = 0;
  std::uint32_t shared_bytes = 0;  ///< Where dynamic shared memory starts, give or take its alignment; 0 with none.
  bool has_relocations = false;    ///< The driver would change its code or its literals.
};

/// An index of a cubin, which may have thousands of kernels. It checks every bound.
class Cubin {
 public:
  static Result<Cubin> read(std::string bytes);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Symbol>& symbols() const { return symbols_; }
  /// 0 if there is none.
  std::uint32_t find_section(std::string_view name) const;
  const Attributes& attributes() const { return attributes_; }
  /// What the driver writes to the bank of addresses, by offset.
  const std::map<std::uint64_t, Elf64_Rela>& addresses() const { return addresses_; }
  /// The sections that belong to a kernel's code.
  const std::vector<std::uint32_t>& parts_of(const Kernel& kernel) const { return owned_[kernel.code_section].parts; }

  bool is_only_variable_named(std::string_view name) const {
    const auto found = variables_.find(name);
    return found != variables_.end() && found->second == 1;
  }

  /// In the order of their symbols.
  const std::vector<std::string_view>& kernels() const { return kernel_names_; }
  bool has_kernel(std::string_view name) const { return kernels_.contains(name); }
  Result<Kernel> kernel(std::string_view name) const;

 private:
  struct Owned {
    std::vector<std::uint32_t> parts;
    std::vector<std::uint32_t> routines;
    bool has_relocations = false;
  };

  Result<> read_sections();
  Result<> read_symbols();
  Result<> read_relocations();

  std::unique_ptr<const std::string> bytes_;
  Elf64_Ehdr header_{};
  std::vector<Section> sections_;
  std::vector<Owned> owned_;  ///< By section.
  std::vector<Symbol> symbols_;
  Attributes attributes_;
  std::map<std::uint32_t, std::uint32_t> registers_;  ///< By symbol.
  std::map<std::uint64_t, Elf64_Rela> addresses_;
  std::unordered_map<std::string_view, std::uint32_t> kernels_;
  std::vector<std::string_view> kernel_names_;
  std::unordered_map<std::string_view, std::uint32_t> variables_;  ///< How many have each name.
};

}  // namespace elastic::sass
