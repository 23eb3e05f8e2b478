#pragma once

namespace elastic::driver {

using Dlsym = void* (*)(void* handle, const char* name);

/// The `dlsym` that ours hides. Safe before any constructor has run.
Dlsym real_dlsym();

/// The driver's own definition of a symbol; null if it has none or the program has not loaded it.
void* find_symbol(const char* name);

/// For good, so that the addresses that we keep outlive the program's dlclose. False if the driver is not loaded.
bool keep_loaded();

}  // namespace elastic::driver
