#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "plan/tuning.h"

namespace elastic::plan {

/// A stretch of time in which a server's stream had work.
struct Request {
  Time end{};
  Duration length{};
  std::uint32_t kernels = 1;
  std::optional<Duration> delay;  ///< That which the rule gave when it began.
  bool met_checkpoints = false;   ///< Some batch had them.
};

/// Decides whether a server's requests pause the batch, and how soon. It keeps pauses only if requests measure clearly
/// shorter with them, and puts them off for as long as a target allows.
class PauseRule {
 public:
  /// From a request's beginning to the pause; empty for none.
  std::optional<Duration> delay() const { return stage_ == Stage::without ? std::nullopt : std::optional(delay_); }
  bool wants_checkpoints() const { return stage_ != Stage::without || has_gained_; }
  /// Whether its first trial has ended.
  bool has_decided() const { return has_gained_ || backs_off_for_ > Duration(); }

  /// A target of zero is none.
  void add(const Request& request, Duration target);
  /// Its end was not seen, so it cannot show that a pause helps.
  void add_unended(Time now);

  /// A request has come after so long without one.
  void add_gap(Duration gap);
  /// After so long without one. At most about one request in a hundred comes unexpected.
  bool expects_request(Duration idle) const { return idle < 2 * longest_gap_; }

  /// Why requests take longer than a target.
  const char* cause_of_miss() const;

 private:
  enum class Stage : std::uint8_t { without, trial, with };

  void conclude(Duration per_kernel, Time now);
  void back_off(Time now);
  void enter(Stage stage);
  void follow_target(Duration length, Duration target);

  Stage stage_ = Stage::without;
  std::array<Duration, kRequestsPerTrial> per_kernel_{};
  std::size_t requests_ = 0;  ///< In this stage.
  std::size_t unended_ = 0;   ///< In a row.
  Duration baseline_{};       ///< For each kernel, without pauses.
  bool has_gained_ = false;   ///< In the last trial.
  Duration backs_off_for_{};
  Time backs_off_until_{};

  Duration longest_gap_{};  ///< It fades.

  Duration delay_{};
  std::array<Duration, 2> longest_{};  ///< Of the latest requests, and of those before them.
};

}  // namespace elastic::plan
