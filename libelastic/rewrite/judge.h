#pragma once

#include <string>
#include <unordered_map>

#include "rewrite/eligibility.h"

namespace elastic::rewrite {

/// Gives the eligibility of many kernels of one module, and reads the names in a callee that they share only once.
class Judge {
 public:
  explicit Judge(const ptx::Module& module) : module_(module) {}

  Eligibility eligibility_of(const ptx::KernelFacts& facts);

 private:
  std::string find_reserved_name(const ptx::KernelFacts& facts);

  const ptx::Module& module_;
  std::unordered_map<const ptx::Function*, const std::string*> reserved_names_;  ///< Null for a function with none.
};

}  // namespace elastic::rewrite
