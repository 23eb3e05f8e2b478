#include "launch/gate/gate.h"

#include <gtest/gtest.h>

#include <future>
#include <optional>

namespace elastic::launch {
namespace {

using namespace std::chrono_literals;

TEST(Gate, ThatSlowsCallsDownCannotBeLockedBehindOne) {
  Gate gate;
  const Gate::Closure closure(gate, 1ms);
  const std::uint64_t before = closure.overtakings();
  {
    const Gate::Passage call(gate);
    EXPECT_FALSE(closure.lock(closure.overtakings())) << "it is still passing";
  }
  EXPECT_FALSE(closure.lock(before)) << "it may have queued work";
  EXPECT_TRUE(closure.lock(closure.overtakings()));
}

TEST(Gate, HoldsCallsOnceItIsLocked) {
  Gate gate;
  std::optional<Gate::Closure> closure(std::in_place, gate, 1ms);
  ASSERT_TRUE(closure->lock(closure->overtakings()));
  auto call = std::async(std::launch::async, [&] { const Gate::Passage passage(gate); });
  EXPECT_EQ(call.wait_for(100ms), std::future_status::timeout);
  closure.reset();
}

}  // namespace
}  // namespace elastic::launch
