#pragma once

#include <optional>

namespace elastic::interpose {

/// Whether a library that was preloaded after ours also wraps dlsym, as those that enforce GPU quotas do.
bool has_other_dlsym();

/// What that library answers, if glibc does not answer the same. Not for RTLD_NEXT.
std::optional<void*> answer_of_other_dlsym(void* handle, const char* name);

/// Whether this thread is inside that library's dlsym, on our behalf.
bool is_asking_other_dlsym();

}  // namespace elastic::interpose
