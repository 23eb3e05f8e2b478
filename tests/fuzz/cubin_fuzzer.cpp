#include "tests/sass/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  elastic::sass::patch_all_in({data, size});
  return 0;
}
