#pragma once

// NVML's queries of a GPU's memory, which show the limit too.
namespace elastic::interpose::nvml {

bool is_hooked(const char* symbol);

/// What dlsym is to answer in place of `found`.
void* stand_in_for(const char* symbol, void* found);

}  // namespace elastic::interpose::nvml
