#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ptx/syntax.h"

namespace elastic::predict {

/// The part of an SM that executes an instruction.
enum class Pipe : std::uint8_t { integer, fp32, fp64, fp16, special, tensor, memory, warp, control };

inline constexpr auto kPipeNames = std::to_array<std::string_view>(
    {"integer", "fp32", "fp64", "fp16", "special", "tensor", "memory", "warp", "control"});

/// Instructions, by pipe.
struct Mix {
  std::array<double, kPipeNames.size()> counts{};

  double& operator[](Pipe pipe) { return counts[static_cast<std::size_t>(pipe)]; }
  double operator[](Pipe pipe) const { return counts[static_cast<std::size_t>(pipe)]; }
  double total() const;
  void add(const Mix& other, double times);
};

/// Roughly the machine instructions that one of PTX becomes: none for a move, a sequence for a division. Depends on the
/// opcode only.
Mix mix_of(const ptx::Instruction& instruction);

}  // namespace elastic::predict
