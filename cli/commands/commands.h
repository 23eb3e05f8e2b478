#pragma once

#include "terminal/command.h"

// The subcommands, each described in the file of its name.
namespace elastic::cli {

Command run_command();
Command compare_command();
Command doctor_command();
Command inspect_command();
Command advise_command();
Command prepare_command();
Command cache_command();
Command replay_command();
Command rewrite_command();
Command model_command();
Command report_command();
Command top_command();

// These describe `root`, which must outlive them.
Command completion_command(const Command& root);
Command manual_command(const Command& root);

}  // namespace elastic::cli
