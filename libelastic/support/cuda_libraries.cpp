#include "support/cuda_libraries.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "support/files.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic {
namespace {

using Paths = std::vector<std::string>;

#if defined(__aarch64__)
constexpr std::string_view kSystemTriplet = "aarch64-linux-gnu";
constexpr std::string_view kForeignTarget = "/targets/x86_64";
#else
constexpr std::string_view kSystemTriplet = "x86_64-linux-gnu";
constexpr std::string_view kForeignTarget = "/targets/sbsa";
#endif

void append(Paths& paths, const Paths& more) { paths.insert(paths.end(), more.begin(), more.end()); }

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

/// What a folder holds under names that start with `prefix`, the latest version first.
Paths starting_with(const std::string& folder, std::string_view prefix) {
  Paths paths;
  if (!folder.starts_with('/')) return paths;
  for (const std::string& name : names_in(folder)) {
    if (name.starts_with(prefix)) paths.push_back(concat(folder, '/', name));
  }
  std::ranges::sort(paths, [](const auto& a, const auto& b) { return ::strverscmp(a.c_str(), b.c_str()) > 0; });
  return paths;
}

/// Empty and relative entries depend on the current directory, which may be anyone's.
Paths absolute_folders_in(const char* variable) {
  const std::string list = environment(variable);
  Paths folders;
  for (const std::string_view folder : split(list, ":")) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  return folders;
}

std::string find_program(std::string_view name) {
  for (const std::string& folder : absolute_folders_in("PATH")) {
    if (std::string path = concat(folder, '/', name); ::access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

Paths own_folders() {
  Dl_info self{};
  if (::dladdr(reinterpret_cast<void*>(&own_folders), &self) == 0 || self.dli_fname == nullptr) return {};
  if (self.dli_fname[0] == '/') return {folder_of(self.dli_fname), folder_of(real_path(self.dli_fname))};

  // The name is relative to a working folder that may have changed since. The kernel knows the file.
  const std::string file = file_mapped_at(self.dli_fbase);
  return file.empty() ? Paths() : Paths{folder_of(file)};
}

Paths toolkit_folders(const std::string& root) {
  if (!root.starts_with('/')) return {};
  Paths folders = {root + "/lib64"};
  for (const std::string& target : starting_with(root + "/targets", "")) {
    if (target.find(kForeignTarget) == std::string::npos) folders.push_back(target + "/lib");
  }
  append(folders, {root + "/extras/CUPTI/lib64", root + "/lib"});
  return folders;
}

/// The `nvidia` folders of the Python environments in use.
Paths wheel_roots() {
  Paths roots;
  // Our own wheel's files are in elastic/lib and elastic/bin.
  for (const std::string& folder : own_folders()) {
    const std::string package = folder_of(folder);
    if (package.ends_with("/elastic")) roots.push_back(folder_of(package) + "/nvidia");
  }
  for (const std::string& library : loaded_libraries("lib")) {
    std::string root = folder_of(folder_of(folder_of(library)));
    if (!root.ends_with("/nvidia")) root = folder_of(folder_of(folder_of(real_path(library))));
    if (root.ends_with("/nvidia") && std::ranges::count(roots, root) == 0) roots.push_back(root);
  }
  const auto prefix_of = [](std::string_view program) { return folder_of(folder_of(find_program(program))); };
  for (const std::string& prefix :
       {environment("VIRTUAL_ENV"), environment("CONDA_PREFIX"), prefix_of("python3"), prefix_of("python")}) {
    if (!prefix.starts_with('/')) continue;
    for (const char* lib : {"/lib", "/lib64", "/local/lib"}) {
      for (const std::string& python : starting_with(prefix + lib, "python3")) {
        append(roots, {python + "/site-packages/nvidia", python + "/dist-packages/nvidia"});
      }
    }
  }
  return roots;
}

bool needs(const ElfW(Dyn) * entries, ElfW(Addr) base, std::string_view prefix) {
  ElfW(Addr) names = 0;
  for (const auto* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
  }
  // The loader relocates the entries only where they are writable.
  if (names < base) names += base;
  for (const auto* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    const auto* name = reinterpret_cast<const char*>(names + entry->d_un.d_val);
    if (entry->d_tag == DT_NEEDED && std::string_view(name).starts_with(prefix)) return true;
  }
  return false;
}

Paths search_folders() {
  Paths folders = own_folders();
  // In bin/elastic, the library's folder is next door.
  if (!folders.empty() && folders.back().ends_with("/bin")) folders.push_back(folder_of(folders.back()) + "/lib");
  append(folders, toolkit_folders(environment("CUDA_HOME")));
  append(folders, toolkit_folders(environment("CUDA_PATH")));
  append(folders, toolkit_folders(folder_of(folder_of(real_path(find_program("nvcc"))))));
  append(folders, absolute_folders_in("LD_LIBRARY_PATH"));
  append(folders, toolkit_folders("/usr/local/cuda"));
  for (const std::string& root : starting_with("/usr/local", "cuda-")) append(folders, toolkit_folders(root));
  append(folders, toolkit_folders(ELASTIC_BUILD_TOOLKIT));
  append(folders, {concat("/usr/lib/", kSystemTriplet), "/usr/lib64", "/usr/lib", "/usr/local/lib"});
  for (const std::string& root : wheel_roots()) {
    append(folders, {root + "/cu13/lib", root + "/nvjitlink/lib", root + "/cuda_cupti/lib"});
  }
  return folders;
}

}  // namespace

std::vector<std::string> find_cuda_libraries(std::string_view stem) {
  const std::string prefix = concat("lib", stem, ".so.");
  Paths candidates = loaded_libraries(concat("lib", stem, ".so"));
  for (const std::string& folder : search_folders()) {
    for (const std::string& path : starting_with(folder, prefix)) {
      if (whole_number(file_name_of(path).substr(prefix.size()))) candidates.push_back(path);
    }
  }

  Paths found;
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const std::string& path : candidates) {
    struct stat status {};
    if (!path.starts_with('/') || ::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    const bool is_stub = folder_of(real_path(path)).ends_with("/stubs");
    if (!is_stub && seen.emplace(status.st_dev, status.st_ino).second) found.push_back(path);
  }
  return found;
}

std::vector<std::string> loaded_libraries(std::string_view prefix) {
  Paths paths;
  any_loaded_object([&](const dl_phdr_info& object) {
    const std::string_view path = object.dlpi_name == nullptr ? "" : object.dlpi_name;
    if (!path.empty() && file_name_of(path).starts_with(prefix)) paths.emplace_back(path);
    return false;
  });
  return paths;
}

std::string library_at(const void* address) {
  const char* path = nullptr;
  any_loaded_object([&](const dl_phdr_info& object) {
    const ElfW(Addr) offset = reinterpret_cast<ElfW(Addr)>(address) - object.dlpi_addr;
    for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) path = object.dlpi_name;
    }
    return path != nullptr;
  });
  return path == nullptr ? "" : std::string(file_name_of(path));
}

std::string file_mapped_at(const void* address) {
  const auto maps = read_whole_file("/proc/self/maps", std::uint64_t{1} << 30);
  if (!maps) return "";
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  for (const std::string_view line : split(*maps, "\n")) {
    char* dash = nullptr;
    const bool holds_it = ::strtoull(line.data(), &dash, 16) <= wanted && wanted < ::strtoull(dash + 1, nullptr, 16);
    if (holds_it) return std::string(line.substr(std::min(line.find('/'), line.size())));
  }
  return "";
}

bool is_needed_by_a_library(std::string_view prefix) {
  return any_loaded_object([prefix](const dl_phdr_info& object) {
    return std::ranges::any_of(std::span(object.dlpi_phdr, object.dlpi_phnum), [&](const ElfW(Phdr) & segment) {
      const auto* entries = reinterpret_cast<const ElfW(Dyn)*>(object.dlpi_addr + segment.p_vaddr);
      return segment.p_type == PT_DYNAMIC && needs(entries, object.dlpi_addr, prefix);
    });
  });
}

}  // namespace elastic
