// A program may have a function of its own called `read` or `log2`, and the loader then binds our calls to that.

#include <dlfcn.h>
#include <link.h>

#include <span>
#include <string_view>

namespace elastic::tracer {
namespace {

/// The C library allocates with the program's, so we must free with those too.
bool is_of_allocator(std::string_view name) { return name == "malloc" || name == "realloc" || name == "free"; }

[[gnu::constructor(101)]] void bind_to_c_library() {
  Dl_info own{};
  // Its look-ups go on to libc.
  void* library = ::dlopen("libm.so.6", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr || ::dladdr(_DYNAMIC, &own) == 0) return;
  const auto entry = [](Elf64_Sxword tag) {
    const Elf64_Dyn* found = _DYNAMIC;
    while (found->d_tag != tag && found->d_tag != DT_NULL) ++found;
    return found->d_un.d_val;
  };
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(entry(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(entry(DT_STRTAB));
  const std::span calls(reinterpret_cast<const Elf64_Rela*>(entry(DT_JMPREL)), entry(DT_PLTRELSZ) / sizeof(Elf64_Rela));
  for (const Elf64_Rela& call : calls) {
    const char* name = names + symbols[ELF64_R_SYM(call.r_info)].st_name;
    void* meant = ::dlsym(library, name);
    if (meant != nullptr && meant != ::dlsym(RTLD_DEFAULT, name) && !is_of_allocator(name))
      *reinterpret_cast<void**>(static_cast<char*>(own.dli_fbase) + call.r_offset) = meant;
  }
  ::dlerror();
}

}  // namespace
}  // namespace elastic::tracer
