#include <exception>

#include "commands/commands.h"
#include "terminal/command_line.h"

namespace elastic::cli {
namespace {

void describe(Command& elastic) {
  elastic.name = "elastic";
  elastic.summary = "Run CUDA programs with libelastic, and see what it did and whether that helped";
  elastic.examples = {{"elastic doctor", "Is this machine ready?"},
                      {"elastic run -- ./app", "Run a program with the library."},
                      {"elastic compare -- ./app", "Does it help?"}};
  elastic.subcommands = {
      run_command(),
      compare_command(),
      report_command(),
      top_command(),
      doctor_command(),
      inspect_command(),
      advise_command(),
      rewrite_command(),
      prepare_command(),
      replay_command(),
      cache_command(),
      model_command(),
      completion_command(elastic),
      manual_command(elastic),
  };
}

}  // namespace
}  // namespace elastic::cli

int main(int argc, char** argv) {
  using namespace elastic::cli;
  try {
    Command elastic;
    describe(elastic);
    return dispatch(elastic, {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return fail(kBadInput, error.what());
  }
}
