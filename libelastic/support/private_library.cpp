#include "support/private_library.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>

#include "support/cuda_libraries.h"

namespace elastic {
namespace {

/// Whether the loader has left this address of the library read-only. It protects only whole pages.
bool is_protected(const link_map& library, std::uintptr_t address, std::uintptr_t page_bytes) {
  return any_loaded_object([&](const dl_phdr_info& object) {
    if (object.dlpi_addr != library.l_addr) return false;
    for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      const std::uintptr_t start = library.l_addr + segment.p_vaddr;
      const std::uintptr_t end = (start + segment.p_memsz) / page_bytes * page_bytes;
      if (segment.p_type == PT_DYNAMIC && (segment.p_flags & PF_W) == 0) return true;
      if (segment.p_type == PT_GNU_RELRO && start <= address && address < end) return true;
    }
    return false;
  });
}

/// The loader reads the name from memory at each search. Symbol versions share the string, so only its start moves.
/// A namespace of its own would bring a second libc, whose thread-specific keys collide with the first's.
void give_up_soname(const link_map& library) {
  ElfW(Dyn)* entry = library.l_ld;
  while (entry->d_tag != DT_NULL && entry->d_tag != DT_SONAME) ++entry;
  if (entry->d_tag == DT_NULL) return;
  const auto address = reinterpret_cast<std::uintptr_t>(&entry->d_un);
  const auto page_bytes = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  void* page = reinterpret_cast<void*>(address / page_bytes * page_bytes);
  const bool was_protected = is_protected(library, address, page_bytes);
  if (was_protected && ::mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0) return;
  ++entry->d_un.d_val;
  if (was_protected) ::mprotect(page, page_bytes, PROT_READ);
}

}  // namespace

void* open_privately(const std::string& path) {
  if (void* known = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD)) return known;
  void* handle = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (link_map* library = nullptr; handle != nullptr && ::dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0)
    give_up_soname(*library);
  return handle;
}

}  // namespace elastic
