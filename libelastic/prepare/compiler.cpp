#include "prepare/compiler.h"

#include <sys/stat.h>

#include <utility>

#include "image/ptx_text.h"
#include "support/cuda_libraries.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::prepare {
namespace {

// Changes whenever the same input would give another entry.
constexpr std::string_view kFormatVersion = "2";

/// 13 for libnvJitLink.so.13.0.88; 0 if the name does not say.
std::uint64_t major_version_of(std::string_view path) {
  constexpr std::string_view kBeforeVersion = ".so.";
  const std::size_t at = path.rfind(kBeforeVersion);
  if (at == std::string_view::npos) return 0;
  path.remove_prefix(at + kBeforeVersion.size());
  return whole_number(path.substr(0, path.find('.'))).value_or(0);
}

std::string identity_of(const std::string& real_path) {
  struct stat status {};
  ::stat(real_path.c_str(), &status);
  return concat(real_path, ' ', status.st_size, ' ', status.st_mtim.tv_sec, '.', status.st_mtim.tv_nsec);
}

/// The GPU's architecture, with the suffix that the PTX needs.
std::string target_for(const std::string& ptx, std::uint32_t architecture) {
  std::string target = concat("sm_", architecture);
  if (const auto declared = image::target_of(ptx); declared && declared->suffix != 0) target += declared->suffix;
  return target;
}

/// If a compiler refused only the PTX's version, the same PTX under the latest version that it knows. JIT compilers
/// such as Triton state the version of their own assembler, whatever they use of it. Anything newer is still refused.
std::optional<std::string> with_known_version(const std::string& ptx, const Error& refusal) {
  const std::vector<std::string_view> quoted = split(refusal.message, "'");
  if (quoted.size() != 2 || quoted[0].find("Unsupported .version") == std::string_view::npos) return std::nullopt;
  std::string_view rest = ptx;
  if (image::take_token(rest) != ".version") return std::nullopt;
  const std::string_view stated = image::take_token(rest);
  return concat(ptx.substr(0, ptx.size() - rest.size() - stated.size()), quoted[1], rest);
}

}  // namespace

Compiler::Compiler(Settings settings)
    : settings_(std::move(settings)), cache_(settings_.cache_dir, settings_.cache_bytes, settings_.site_cache_dir) {}

// Once only, so that a library keeps its number.
void Compiler::find_libraries() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(searched_, true)) return;
  const auto driver_major = static_cast<std::uint64_t>(settings_.driver_version / 1000);
  for (const std::string& path : settings_.libraries ? *settings_.libraries : find_cuda_libraries("nvJitLink")) {
    const std::string file = real_path(path);
    const std::uint64_t major = std::max(major_version_of(path), major_version_of(file));
    if (driver_major == 0 || major <= driver_major) {
      libraries_.push_back({path, identity_of(file)});
    } else {
      too_new_ = path;
    }
  }
}

const Result<JitLink>& Compiler::open(Library& library) {
  const std::lock_guard lock(mutex_);
  if (!library.opened) {
    log::debug("opening ", library.path);
    library.opened = JitLink::open(library.path);
  }
  return *library.opened;
}

Result<Compiler::Cubin> Compiler::assemble(const std::string& ptx, const std::vector<std::string>& options,
                                           const std::string& target, std::size_t first) {
  std::optional<Error> unopened;
  std::vector<std::pair<std::size_t, Error>> refusals;
  for (std::size_t index = first; index < libraries_.size(); ++index) {
    const Result<JitLink>& link = open(libraries_[index]);
    if (!link) {
      if (!unopened) unopened = link.error();
      continue;
    }
    auto cubin = link->compile(ptx, options, target);
    if (cubin) return Cubin{std::move(*cubin), index};
    refusals.emplace_back(index, cubin.error());
  }
  for (const auto& [index, refusal] : refusals) {
    const auto older = with_known_version(ptx, refusal);
    if (!older) continue;
    if (auto cubin = open(libraries_[index])->compile(*older, options, target)) return Cubin{std::move(*cubin), index};
  }
  // A compiler's complaint says more than a library that would not open.
  return refusals.empty() ? unopened.value_or(none_left()) : refusals.front().second;
}

Error Compiler::none_left() const {
  if (!libraries_.empty()) return Error{"no other nvJitLink library was found"};
  const std::string advice = "install the CUDA toolkit or NVIDIA's nvJitLink wheel, or set CUDA_HOME";
  if (too_new_.empty()) return Error{"nvJitLink was not found: " + advice};
  return Error{concat(printable(too_new_), " is too new for a CUDA ", settings_.driver_version / 1000,
                      " driver: for that version, ", advice)};
}

Result<Compiler::Cubin> Compiler::compile(const std::string& ptx, const std::vector<std::string>& options,
                                          std::uint32_t architecture, std::size_t first_compiler) {
  find_libraries();
  const std::string target = target_for(ptx, architecture);
  std::vector<std::string_view> parts = {kFormatVersion, ptx, target};
  parts.insert(parts.end(), options.begin(), options.end());
  const std::string input = digest_of(parts);
  const auto key_for = [&](std::size_t index) { return cache_key("ptx", {input, libraries_[index].identity}); };

  // Every library's entry is tried first, or one that refuses this PTX would be opened on each run.
  for (std::size_t index = first_compiler; index < libraries_.size(); ++index) {
    if (auto cubin = cache_.find(key_for(index))) return Cubin{std::move(*cubin), index};
  }

  auto cubin = assemble(ptx, options, target, first_compiler);
  if (cubin) cache_.store(key_for(cubin->compiler), cubin->bytes);
  return cubin;
}

}  // namespace elastic::prepare
