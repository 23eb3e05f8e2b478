#pragma once

namespace elastic::predict {

/// What work takes, in plain steps of about half a microsecond. Most of it goes by the number of sampled threads.
namespace cost {
inline constexpr double kStep = 1;
inline constexpr double kCopy = 0.5;  ///< Of something for each thread.
inline constexpr double kPass = 1.5;  ///< A choice or a sum for each thread.
inline constexpr double kEvaluation = 4;
inline constexpr double kAccess = 6;
}  // namespace cost

/// Bounds a walk's time, and gives the same answer on any machine. Whatever a loop can repeat must be paid from it.
class Budget {
 public:
  static constexpr double kFullSteps = 1 << 18;

  explicit Budget(double steps = kFullSteps) : left_(steps) {}

  void spend(double steps) { left_ -= steps; }
  bool is_spent() const { return left_ < 0; }

 private:
  double left_;
};

}  // namespace elastic::predict
