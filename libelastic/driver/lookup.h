#pragma once

/// The symbol behind a driver function's name. In two steps, so that cuda.h's macros first add its version.
#define ELASTIC_SYMBOL(name) ELASTIC_QUOTE(name)
#define ELASTIC_QUOTE(symbol) #symbol

namespace elastic::driver {

using Dlsym = void* (*)(void* handle, const char* name);

/// The `dlsym` that ours hides. Safe before any constructor has run.
Dlsym real_dlsym();

/// The driver's own definition of a symbol; null if it has none or the program has not loaded it.
void* find_symbol(const char* name);

template <class Function>
bool find_entry(Function*& entry, const char* symbol) {
  entry = reinterpret_cast<Function*>(find_symbol(symbol));
  return entry != nullptr;
}

/// For good, so that the addresses that we keep outlive the program's dlclose. False if the driver is not loaded.
bool keep_loaded();

}  // namespace elastic::driver
