#include "support/private_library.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>

namespace elastic {
namespace {

/// Whether the loader has left this address of the library read-only. It protects only whole pages.
bool is_protected(const link_map& library, std::uintptr_t address, std::uintptr_t page_bytes) {
  struct Question {
    std::uintptr_t base, address, page_bytes;
  } question{library.l_addr, address, page_bytes};
  const auto visit = [](dl_phdr_info* object, std::size_t, void* erased) {
    const Question& asked = *static_cast<const Question*>(erased);
    if (object->dlpi_addr != asked.base) return 0;
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const std::uintptr_t start = asked.base + segment.p_vaddr;
      const std::uintptr_t end = (start + segment.p_memsz) / asked.page_bytes * asked.page_bytes;
      if (segment.p_type == PT_DYNAMIC && (segment.p_flags & PF_W) == 0) return 1;
      if (segment.p_type == PT_GNU_RELRO && start <= asked.address && asked.address < end) return 1;
    }
    return 0;
  };
  return ::dl_iterate_phdr(visit, &question) != 0;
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
