#pragma once

#include "command.h"

// The subcommands, each described in the file of its name.
namespace elastic::cli {

Command inspect_command();
Command rewrite_command();
Command model_command();
Command report_command();
Command top_command();

}  // namespace elastic::cli
