#include <elastic/elastic.h>

#include <exception>

#include "support/loading.h"

const char* elastic_version() { return ELASTIC_VERSION; }

int elastic_is_preloaded() {
  try {
    return elastic::find_loading().is_preloaded ? 1 : 0;
  } catch (const std::exception&) {
    return 0;
  }
}
