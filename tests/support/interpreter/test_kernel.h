#pragma once

#include <stdexcept>
#include <string_view>

#include "ptx/parse.h"
#include "support/text.h"
#include "tests/support/interpreter/gpu.h"

namespace elastic::interpreter {

/// For the interpreter's own tests: a kernel with %out, %t (its thread), %mine (the address of out[%t]) and some
/// scratch registers.
struct TestKernel {
  static constexpr std::size_t kWords = 128;

  TestKernel(std::string_view declarations, std::string_view body) : program(parse(declarations, body), memory) {}

  static ptx::Module parse(std::string_view declarations, std::string_view body) {
    auto module = ptx::parse(concat(".version 8.0\n.target sm_90\n.address_size 64\n", declarations, R"(
      .entry kernel(.param .u64 out) {
        .reg .b16 %h; .reg .b32 %a, %b, %c, %t; .reg .b64 %d, %out, %mine; .reg .pred %p, %q;
        ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mad.wide.u32 %mine, %t, 4, %out;)",
                                    body, "\n}"));
    if (!module) throw std::runtime_error(module.error().message);
    return *std::move(module);
  }

  Launch launch(Extent grid, Extent block) const { return {&program, "kernel", grid, block, {bytes_of(out)}}; }

  Outcome run(Extent grid, Extent block, const Schedule& schedule = {}) {
    return interpreter::run(Gpu{}, memory, {launch(grid, block)}, schedule);
  }

  std::vector<std::uint32_t> words(std::size_t count) { return memory.read<std::uint32_t>(out, count); }

  Memory memory;
  Program program;
  std::uint64_t out = memory.allocate(kWords * sizeof(std::uint32_t));
};

}  // namespace elastic::interpreter
