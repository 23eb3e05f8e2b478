#include "sass/module_state.h"

#include <algorithm>

#include "support/text.h"

namespace elastic::sass {
namespace {

/// Each costs a launch about as much again.
constexpr std::size_t kMostCopies = 8;

Result<std::string> name_of_variable(const Cubin& cubin, const Symbol& symbol) {
  const bool is_variable = ELF64_ST_TYPE(symbol.record.st_info) != STT_FUNC && symbol.record.st_shndx != SHN_UNDEF;
  // The driver finds a variable by its name.
  if (!is_variable || !cubin.is_only_variable_named(symbol.name)) return Error{std::string(symbol.name)};
  return std::string(symbol.name);
}

}  // namespace

Result<ModuleState> find_module_state(const Cubin& cubin, const Survey& survey) {
  ModuleState state;
  // The assembler loads the address of a system call by an index, and nothing else.
  if (survey.addresses.indexed > survey.system_calls.size()) return Error{"a table of addresses"};
  for (const std::uint64_t word : survey.addresses.offsets) {
    const std::uint64_t offset = word / sizeof(std::uint64_t) * sizeof(std::uint64_t);
    if (!state.addresses.empty() && state.addresses.back().offset == offset) continue;
    const auto found = cubin.addresses().find(offset);
    if (found == cubin.addresses().end()) return Error{"an address"};
    const Symbol& symbol = cubin.symbols()[ELF64_R_SYM(found->second.r_info)];
    if (symbol.record.st_shndx == SHN_UNDEF && !survey.system_calls.empty()) continue;
    const Result<std::string> name = name_of_variable(cubin, symbol);
    if (!name) return name.error();
    state.addresses.push_back({*name, offset});
  }

  if (survey.variables.indexed == 0 && survey.variables.offsets.empty()) return state;
  const std::uint32_t bank = cubin.find_section(".nv.constant3");
  for (const Symbol& symbol : cubin.symbols()) {
    if (symbol.record.st_shndx != bank || symbol.record.st_size == 0) continue;
    const auto read = survey.variables.offsets.lower_bound(symbol.record.st_value);
    const bool is_read =
        read != survey.variables.offsets.end() && *read - symbol.record.st_value < symbol.record.st_size;
    if (!is_read && survey.variables.indexed == 0) continue;
    const Result<std::string> name = name_of_variable(cubin, symbol);
    if (!name) return name.error();
    state.constants.push_back(*name);
  }
  if (state.constants.empty() || state.constants.size() > kMostCopies)
    return Error{concat(state.constants.size(), " __constant__ variables")};
  return state;
}

}  // namespace elastic::sass
