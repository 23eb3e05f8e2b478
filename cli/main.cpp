#include <exception>

#include "command_line.h"
#include "commands.h"

namespace elastic::cli {
namespace {

Command describe_elastic() {
  Command elastic{"elastic", "Runs CUDA programs with libelastic, and shows what it did and whether that helped"};
  elastic.subcommands = {
      report_command(), top_command(), inspect_command(), rewrite_command(), model_command(),
  };
  return elastic;
}

}  // namespace
}  // namespace elastic::cli

int main(int argc, char** argv) {
  using namespace elastic::cli;
  try {
    return dispatch(describe_elastic(), {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return fail(kBadInput, error.what());
  }
}
