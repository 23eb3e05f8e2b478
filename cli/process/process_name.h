#pragma once

namespace elastic::cli {

/// For a fork that stays beside the program. Or whoever looks for the program or for `elastic`, by its name or its
/// command line, would find this process.
void take_process_name(const char* name);

}  // namespace elastic::cli
