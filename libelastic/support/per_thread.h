#pragma once

#include <pthread.h>

#include <new>
#include <utility>

namespace elastic {

/// A T for each thread, made on first use. A thread_local object would be destroyed by exit() before the program's
/// destructors, which still call us, and would take static TLS, of which a library that is opened late gets little.
template <class T>
class PerThread {
 public:
  static T& get() {
    if (own == nullptr) own = create();
    return *own;
  }
  static T* existing() { return own; }

 private:
  static T* create() {
    static const pthread_key_t key = [] {
      pthread_key_t created = 0;
      if (pthread_key_create(&created, [](void*) { delete std::exchange(own, nullptr); }) != 0) throw std::bad_alloc();
      return created;
    }();
    auto* created = new T();
    pthread_setspecific(key, created);
    return created;
  }

  static inline constinit thread_local T* own __attribute__((tls_model("initial-exec"))) = nullptr;
};

}  // namespace elastic
