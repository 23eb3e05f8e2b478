#pragma once

#include "mps/folder.h"

namespace elastic::cli::mps {

/// Leaves a process asleep that stops the folder's daemon after the last client, unless there is one already. A client
/// cannot do that itself, since it may be killed. The caller must hold the clients' lock.
Result<> ensure_keeper(const Folder& folder);

}  // namespace elastic::cli::mps
