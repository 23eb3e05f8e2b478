#pragma once

#include <optional>
#include <string>

namespace elastic::cli {

/// The ELF file that runs a command: its own, or a script's interpreter.
struct ProgramFile {
  std::string path;
  bool is_32_bit = false;
  std::string loader;  ///< Empty if it is linked statically.
};

/// Looks on the PATH for a name without a slash. Empty if no such file can be read.
std::optional<ProgramFile> find_program_file(const std::string& command);

/// A function of the driver's to which the file has a weak reference; empty if there is none.
std::string weak_driver_reference_in(const ProgramFile& program);

}  // namespace elastic::cli
