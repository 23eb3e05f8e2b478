#pragma once

#include <string>

namespace elastic {

/// A kernel's name as people read it. A name that is not mangled is all three.
struct KernelNames {
  std::string signature;  ///< "void fill<float>(float*)"
  std::string full;       ///< "fill<float>"
  std::string bare;       ///< "fill"
};

KernelNames names_of(const std::string& mangled);

}  // namespace elastic
