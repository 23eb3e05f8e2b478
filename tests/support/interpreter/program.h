#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/syntax.h"
#include "tests/support/interpreter/code.h"
#include "tests/support/interpreter/memory.h"

namespace elastic::interpreter {

/// A variable outside the registers.
struct Symbol {
  Space space = Space::global;
  Value address;  ///< Within its space.
};

/// A loaded module. Its variables live in the Memory that it was loaded into.
class Program {
 public:
  Program(const ptx::Module& module, Memory& memory);

  /// The global address of a `.global` or `.const` variable, as cuModuleGetGlobal gives it.
  std::uint64_t address_of(std::string_view variable) const;

  /// The global address behind an address in the constant space.
  std::uint64_t constant_to_global(std::uint64_t address) const;

  const Routine* find_routine(std::string_view name) const;
  const std::vector<Routine>& routines() const { return routines_; }
  const Symbol* find_symbol(std::string_view name) const;

  /// Finds room for a `.shared`, `.global` or `.const` variable.
  Symbol place(const ptx::Variable& variable, Memory& memory);

  /// Dynamic shared memory starts here.
  std::uint64_t static_shared_bytes() const { return round_up(shared_bytes_, 16); }

 private:
  Bytes initial_bytes(const ptx::Variable& variable) const;
  std::uint64_t initial_value(const std::string& text, Type type) const;

  std::vector<Routine> routines_;
  std::map<std::string, Symbol, std::less<>> symbols_;
  std::vector<std::uint64_t> constants_;
  std::uint64_t shared_bytes_ = 0;
};

std::uint64_t alignment_of(const ptx::Variable& variable);
Type type_of(const ptx::Variable& variable);

}  // namespace elastic::interpreter
