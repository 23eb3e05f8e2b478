#include "process/supervisor.h"

#include <gtest/gtest.h>

namespace elastic::cli {
namespace {

using namespace std::chrono_literals;

TEST(Supervisor, AProgramThatRunsOutOfTimeIsAskedToEndFirst) {
  const Ending ending = Supervisor().run({.command = {"sleep", "600"}, .limit = 0s, .time_to_end = 600s});
  EXPECT_TRUE(ending.ran_out_of_time);
  EXPECT_EQ(ending.signal, SIGTERM);
}

TEST(Supervisor, OneThatDoesNotListenIsKilled) {
  const sighandler_t before = ::signal(SIGTERM, SIG_IGN);
  EXPECT_EQ(Supervisor().run({.command = {"sleep", "600"}, .limit = 0s, .time_to_end = 300ms}).signal, SIGKILL);
  ::signal(SIGTERM, before);
}

}  // namespace
}  // namespace elastic::cli
