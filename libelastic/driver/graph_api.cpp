#include "driver/graph_api.h"

#include <dlfcn.h>

#include <atomic>

#include "driver/lookup.h"

namespace elastic::driver {
namespace {

constinit std::atomic<const GraphApi*> known{nullptr};

GraphApi find_graph_api() {
  GraphApi found;
#define ELASTIC_LOAD(name) found.is_complete &= find_entry(found.name, ELASTIC_SYMBOL(name));
  ELASTIC_GRAPH_FUNCTIONS(ELASTIC_LOAD)
#undef ELASTIC_LOAD
  if (!found.is_complete) dlerror();
  return found;
}

}  // namespace

const GraphApi& graph_api() {
  if (const GraphApi* table = known.load(std::memory_order_acquire)) return *table;
  // Outside the once-only part, because a thread that waits for that part may hold the loader's lock.
  const GraphApi found = find_graph_api();
  static const GraphApi table = found;
  known.store(&table, std::memory_order_release);
  return table;
}

}  // namespace elastic::driver
