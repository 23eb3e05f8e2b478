#include "driver/memory_api.h"

#include <dlfcn.h>

#include "driver/lookup.h"

namespace elastic::driver {

MemoryApi find_memory_api() {
  MemoryApi found;
#define ELASTIC_LOAD(name) \
  if (!find_entry(found.name, ELASTIC_SYMBOL(name))) found.name = [](auto...) { return CUDA_ERROR_NOT_SUPPORTED; };
  ELASTIC_MEMORY_FUNCTIONS(ELASTIC_LOAD)
#undef ELASTIC_LOAD
  dlerror();
  return found;
}

}  // namespace elastic::driver
