#include "launch/latches.h"

#include <gtest/gtest.h>

#include <future>
#include <optional>

#include "registry/clock.h"

namespace elastic::launch {
namespace {

// The driver holds a thread for as long as the queue is full, which may be between two slices.
TEST(Latches, KeepOtherThreadsOutHoweverLongTheyAreClosed) {
  Latches latches;
  std::optional<Latches::Hold> slices(std::in_place, latches, CU_STREAM_LEGACY);
  ASSERT_TRUE(slices->close(true));
  auto other = std::async(std::launch::async, [&] { const Latches::Hold memset(latches, CU_STREAM_LEGACY); });
  EXPECT_EQ(other.wait_for(registry::kLongestHold + std::chrono::seconds(1)), std::future_status::timeout);
  slices.reset();
}

TEST(Latches, LetASignalHandlerOfTheClosingThreadIn) {
  Latches latches;
  Latches::Hold slices(latches, CU_STREAM_LEGACY);
  ASSERT_TRUE(slices.close(true));
  Latches::Hold in_handler(latches, CU_STREAM_LEGACY);
  EXPECT_FALSE(in_handler.close(true));
}

}  // namespace
}  // namespace elastic::launch
