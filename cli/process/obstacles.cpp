#include "process/obstacles.h"

#include "process/preload.h"
#include "process/program_file.h"
#include "process/supervisor.h"
#include "support/files.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

constexpr Seconds kPatience{10};
constexpr std::uint64_t kLargestLoader = 64 << 20;

/// The loaders of glibc and musl both load and check a program with --list, and run none of it.
std::string complaint_of_loader(const ProgramFile& program, const std::string& preload) {
  std::string errors;
  Supervisor supervisor;
  supervisor.run({.command = {real_path(program.loader), "--list", real_path(program.path)},
                  .variables = {{"LD_PRELOAD", preload}},
                  .on_output = [](std::string_view) {},
                  .on_errors = [&](std::string_view bytes) { errors += bytes; },
                  .limit = kPatience});
  if (const int signal = supervisor.interruption()) die_by(signal);
  for (const std::string_view line : split(errors, "\n")) {
    if (line.find(kLibraryName) != std::string_view::npos) return std::string(line);
  }
  return "";
}

bool is_musl(const std::string& loader) {
  const auto bytes = read_whole_file(loader, kLargestLoader);
  return bytes && bytes->find("musl libc") != std::string::npos;
}

}  // namespace

std::string why_loader_refuses(const std::string& command, const std::string& preload) {
  const auto program = find_program_file(command);
  if (!program || program->loader.empty()) return "";
  const auto own = find_program_file(own_path());
  if (own && real_path(own->loader) == real_path(program->loader)) return "";
  const std::string complaint = complaint_of_loader(*program, preload);
  if (complaint.empty()) return "";
  if (program->is_32_bit) return concat(program->path, " is a 32-bit program");
  if (is_musl(program->loader)) return concat(program->path, " is linked against musl, and the library needs glibc");
  return concat("the loader of ", program->path, " cannot load the library (", complaint, ')');
}

std::vector<std::string> why_not_active(const std::string& command) {
  std::vector<std::string> lines = {"not active: no process reported any use of CUDA"};
  if (const auto program = find_program_file(command)) {
    if (program->loader.empty())
      lines.push_back(concat("  ", program->path, " is linked statically, so only its children can have the library."));
    if (const std::string function = weak_driver_reference_in(*program); !function.empty()) {
      lines.push_back(concat("  ", program->path, " has a weak reference to ", function,
                             ", and may take the library for a driver where there is none."));
    }
  }
  lines.emplace_back(
      "  If the program does use a GPU, it ended too soon or LD_PRELOAD did not reach it. Try `elastic doctor`.");
  lines.emplace_back(
      "  Out of reach are programs linked against musl, and calls of a plugin opened with RTLD_DEEPBIND.");
  return lines;
}

}  // namespace elastic::cli
