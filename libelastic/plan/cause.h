#pragma once

#include <cstdint>
#include <string_view>

namespace elastic::plan {

/// What keeps a group's tenants from gaining.
enum class Cause : std::uint8_t {
  none,
  unfinished,
  no_contention,
  short_kernels,
  waiting_work,
  no_offers,
  frozen,
  too_costly,
  no_better_plan,
};

constexpr std::string_view message_of(Cause cause) {
  switch (cause) {
    case Cause::none: return "";
    case Cause::unfinished: return "the streams were not busy together for long enough to find a plan";
    case Cause::no_contention: return "the streams do not keep each other waiting";
    case Cause::short_kernels: return "no kernel is long and large enough to gain";
    case Cause::waiting_work: return "work that may wait rules out partitions and priorities";
    case Cause::no_offers: return "no stream's kernels can be rewritten or confined";
    case Cause::frozen: return "plans are frozen, and none is remembered";
    case Cause::too_costly: return "measuring the streams would cost too much";
    case Cause::no_better_plan: return "no plan measured better than plain CUDA";
  }
  return "";
}

}  // namespace elastic::plan
