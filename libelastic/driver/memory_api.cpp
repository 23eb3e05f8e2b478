#include "driver/memory_api.h"

#include <dlfcn.h>

#include "driver/lookup.h"

namespace elastic::driver {

MemoryApi find_memory_api() {
  MemoryApi found;
  const auto load = []<class... Arguments>(CUresult (*&entry)(Arguments...), const char* symbol) {
    entry = reinterpret_cast<CUresult (*)(Arguments...)>(find_symbol(symbol));
    if (entry == nullptr) entry = [](Arguments...) { return CUDA_ERROR_NOT_SUPPORTED; };
  };
#define ELASTIC_QUOTE(symbol) #symbol
#define ELASTIC_LOAD(name) load(found.name, ELASTIC_QUOTE(name));
  ELASTIC_MEMORY_FUNCTIONS(ELASTIC_LOAD)
#undef ELASTIC_LOAD
#undef ELASTIC_QUOTE
  dlerror();
  return found;
}

}  // namespace elastic::driver
