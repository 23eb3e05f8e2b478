#pragma once

#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "ptx/analysis.h"
#include "ptx/parse.h"
#include "support/text.h"

namespace elastic::ptx::test {

inline constexpr std::string_view kHeader = ".version 8.5\n.target sm_90\n.address_size 64\n";

/// `items` follow the usual header.
inline Module module_of(std::string_view items) {
  Result<Module> module = parse(concat(kHeader, items));
  if (!module) throw std::runtime_error(module.error().message);
  return *std::move(module);
}

/// A kernel `k` whose code finds a pointer in %ptr, a parameter in %n and tid.x in %t, and may jump to `end`.
inline std::string kernel_around(std::string_view code) {
  return concat(R"(.visible .entry k(.param .u64 pointer, .param .u32 count) {
    .reg .pred %p<9>; .reg .b32 %r<9>, %n, %t; .reg .b64 %rd<9>, %ptr;
    ld.param.u64 %ptr, [pointer]; ld.param.u32 %n, [count]; mov.u32 %t, %tid.x;
  )",
                code, "\nend: ret; }\n");
}

/// The module is gone on return, so the lists of functions and variables are left empty.
inline KernelFacts facts_of(std::string_view code, std::string_view earlier_items = "") {
  const Module module = module_of(concat(earlier_items, kernel_around(code)));
  Analysis analysis(module);
  KernelFacts facts = analysis.facts_of(*analysis.find_kernel("k"));
  facts.functions.clear();
  facts.variables.clear();
  return facts;
}

/// For code that must be understood, so that a slip in a test cannot pass for a verdict.
inline KernelFacts understood(std::string_view code, std::string_view earlier_items = "") {
  KernelFacts facts = facts_of(code, earlier_items);
  EXPECT_EQ(facts.unknown_instruction, "") << code;
  return facts;
}

}  // namespace elastic::ptx::test
