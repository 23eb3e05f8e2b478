#include "prepare/jit_link.h"

#include <dlfcn.h>

#include <algorithm>
#include <memory>

#include "image/cubin.h"
#include "support/log.h"
#include "support/private_library.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::prepare {
namespace {

constexpr int kSuccess = 0;
constexpr int kUnknownOption = 1;
constexpr int kPtxInput = 2;

/// Every release exports the names of the first release of its major version.
template <class Function>
bool bind(void* library, std::string_view name, Function*& function) {
  for (const std::string& symbol :
       {concat("__nvJitLink", name, "_13_0"), concat("__nvJitLink", name, "_12_0"), concat("nvJitLink", name)}) {
    function = reinterpret_cast<Function*>(::dlsym(library, symbol.c_str()));
    if (function != nullptr) return true;
  }
  return false;
}

std::string_view first_error_in(std::string_view log) {
  const std::vector<std::string_view> lines = split(log, "\n");
  for (const std::string_view line : lines) {
    if (line.find("error") != std::string_view::npos || line.find("fatal") != std::string_view::npos) return line;
  }
  return lines.empty() ? "" : lines.front();
}

bool holds_code(std::string_view bytes) {
  const auto cubin = image::ElfFile::read(bytes);
  return cubin && !cubin->sections(".text.").empty();
}

}  // namespace

Result<JitLink> JitLink::open(const std::string& path) {
  void* library = open_privately(path);
  if (library == nullptr) {
    const char* cause = ::dlerror();
    return Error{printable(concat("cannot open nvJitLink: ", cause != nullptr ? cause : path))};
  }
  JitLink link;
  if (!bind(library, "Create", link.create_) || !bind(library, "Destroy", link.destroy_) ||
      !bind(library, "AddData", link.add_data_) || !bind(library, "Complete", link.complete_) ||
      !bind(library, "GetLinkedCubinSize", link.cubin_size_) || !bind(library, "GetLinkedCubin", link.cubin_) ||
      !bind(library, "GetErrorLogSize", link.error_log_size_) || !bind(library, "GetErrorLog", link.error_log_)) {
    return Error{concat(printable(path), " lacks the functions of nvJitLink")};
  }
  return link;
}

Result<std::string> JitLink::compile(const std::string& ptx, const std::vector<std::string>& options,
                                     const std::string& target) const {
  std::vector<std::string> separate = {"-arch=" + target};
  for (const std::string& option : options) {
    if (option != kRelocatable) separate.push_back("-Xptxas=" + option);
  }
  if (std::ranges::count(options, kRelocatable) != 0) return assemble(ptx, separate);

  // nvJitLink ends the assembler's options with -c, which sends every call, a division's slow path too, through the
  // calling convention. That can triple a kernel's registers, and .maxnreg does not bind callees. No option turns it
  // off, but a last -o takes it for the name of a file that is never written. -ewp then gives whole-program code in a
  // form that the linker accepts, as with `nvcc -ewp`.
  std::vector<std::string> whole = separate;
  whole.insert(whole.end(), {"-Xptxas=-ewp", "-Xptxas=-o"});
  if (auto cubin = assemble(ptx, whole); cubin && holds_code(*cubin)) return cubin;

  auto cubin = assemble(ptx, separate);
  if (cubin) log::info("nvJitLink made no whole-program code; calls will cost more registers");
  return cubin;
}

Result<JitLink::Handle> JitLink::create(const std::vector<std::string>& options) const {
  std::vector<const char*> arguments;
  arguments.reserve(options.size() + 1);
  for (const std::string& option : options) arguments.push_back(option.c_str());
  // Its own cache calls into the driver. Early releases have none, and refuse the option.
  arguments.push_back("-no-cache");

  for (;; arguments.pop_back()) {
    Handle link = nullptr;
    const Status status = create_(&link, static_cast<unsigned>(arguments.size()), arguments.data());
    if (status == kSuccess) return link;
    Error error = failure(link, status);
    if (link != nullptr) destroy_(&link);
    if (status != kUnknownOption || arguments.size() == options.size()) return error;
  }
}

Error JitLink::failure(Handle link, Status status) const {
  std::size_t size = 0;
  std::string log;
  if (link != nullptr && error_log_size_(link, &size) == kSuccess && size > 0) {
    log.resize(size + 1);
    error_log_(link, log.data());
  }
  const std::string_view line = trimmed(first_error_in(std::string_view(log).substr(0, log.find('\0'))));
  return Error{line.empty() ? concat("nvJitLink failed with status ", status) : printable(line)};
}

Result<std::string> JitLink::assemble(const std::string& ptx, const std::vector<std::string>& options) const {
  auto created = create(options);
  if (!created) return created.error();
  const auto destroy = [this](Handle link) { destroy_(&link); };
  const std::unique_ptr<void, decltype(destroy)> link(*created, destroy);

  std::size_t size = 0;
  Status status = add_data_(link.get(), kPtxInput, ptx.c_str(), ptx.size() + 1, "kernel.ptx");
  if (status == kSuccess) status = complete_(link.get());
  if (status == kSuccess) status = cubin_size_(link.get(), &size);
  std::string cubin(size, '\0');
  if (status == kSuccess) status = cubin_(link.get(), cubin.data());
  if (status != kSuccess || cubin.empty()) return failure(link.get(), status);
  return cubin;
}

}  // namespace elastic::prepare
