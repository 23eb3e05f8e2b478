#pragma once

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ptx/analysis.h"
#include "ptx/parse.h"

namespace elastic::rewrite {

inline std::string contents_of(const std::string& path) {
  const std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  return (std::ostringstream() << file.rdbuf()).str();
}

inline ptx::Module parsed(std::string_view text) {
  auto module = ptx::parse(text);
  if (!module) throw std::runtime_error(module.error().message);
  return *std::move(module);
}

/// A module under test, with its analysis.
struct Subject {
  explicit Subject(std::string_view text) : module(parsed(text)) {}

  ptx::KernelFacts facts(std::string_view name = "kernel") {
    const ptx::Function* kernel = analysis.find_kernel(name);
    if (kernel == nullptr) throw std::runtime_error("no kernel named " + std::string(name));
    return analysis.facts_of(*kernel);
  }

  const ptx::Module module;
  ptx::Analysis analysis{module};
};

}  // namespace elastic::rewrite
