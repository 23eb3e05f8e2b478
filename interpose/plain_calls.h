#pragma once

#include <string_view>

// The driver's functions that need no hook. With hook_list.h they are all that cuda.h and its interop headers declare.
namespace elastic::interpose {

/// The newest release whose functions are classified.
inline constexpr int kClassifiedVersion = 13050;

/// For a function with no hook, named without suffixes. A new version of a plain call is taken to be one too, and so is
/// a new function that only answers a question.
bool may_queue_work(std::string_view name);

}  // namespace elastic::interpose
