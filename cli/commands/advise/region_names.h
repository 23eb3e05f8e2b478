#pragma once

#include <string>

#include "commands/advise/traced_run.h"

namespace elastic::cli {

struct RegionName {
  std::string function;  ///< Empty without symbols.
  std::string file;      ///< Empty without debugging information.
  unsigned line = 0;
  std::string whole;  ///< Such as "solve (heat.c:42)", or at least "heat+0x11f0".
};

RegionName name_of(const TracedRegion& region);

}  // namespace elastic::cli
