#include "registry/thread_cache.h"

#include <pthread.h>

#include <utility>

namespace elastic::registry {
namespace {

// Not a thread_local object: exit() destroys those before the program's destructors, which may still launch.
constinit thread_local ThreadCache* cache __attribute__((tls_model("initial-exec"))) = nullptr;

ThreadCache* create_for_this_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t created = 0;
    if (pthread_key_create(&created, [](void*) { delete std::exchange(cache, nullptr); }) != 0) throw std::bad_alloc();
    return created;
  }();
  auto* created = new ThreadCache;
  pthread_setspecific(key, created);
  return created;
}

}  // namespace

ThreadCache& ThreadCache::current() {
  if (cache == nullptr) cache = create_for_this_thread();
  return *cache;
}

}  // namespace elastic::registry
