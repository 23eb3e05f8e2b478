#include "launch/gate/stream_locks.h"

#include <gtest/gtest.h>

#include <future>
#include <optional>

#include "registry/clock.h"

namespace elastic::launch {
namespace {

// The driver holds a thread for as long as the queue is full, which may be between two slices.
TEST(StreamLocks, KeepOtherThreadsOutHoweverLongTheyAreClosed) {
  StreamLocks stream_locks;
  std::optional<StreamLocks::Hold> slices(std::in_place, stream_locks, CU_STREAM_LEGACY);
  ASSERT_TRUE(slices->close(true));
  auto other = std::async(std::launch::async, [&] { const StreamLocks::Hold memset(stream_locks, CU_STREAM_LEGACY); });
  EXPECT_EQ(other.wait_for(registry::kLongestHold + std::chrono::seconds(1)), std::future_status::timeout);
  slices.reset();
}

TEST(StreamLocks, LetASignalHandlerOfTheClosingThreadIn) {
  StreamLocks stream_locks;
  StreamLocks::Hold slices(stream_locks, CU_STREAM_LEGACY);
  ASSERT_TRUE(slices.close(true));
  StreamLocks::Hold in_handler(stream_locks, CU_STREAM_LEGACY);
  EXPECT_FALSE(in_handler.close(true));
}

}  // namespace
}  // namespace elastic::launch
