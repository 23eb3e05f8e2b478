#pragma once

namespace elastic::interpose {

/// When the library is loaded. Signal handlers call these hooks, and must not have to look anything up.
void prepare_signal_hooks();

}  // namespace elastic::interpose
