#include "driver/deputy.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <thread>

#include "driver/own_thread.h"

namespace elastic::driver {
namespace {

constexpr std::chrono::seconds kPatience{60};

/// A process has one deputy, for good.
void expect_in_a_new_process(bool (*holds)()) {
  EXPECT_EXIT(std::_Exit(holds() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

TEST(Deputy, WorksOnAnotherThread) {
  expect_in_a_new_process([] {
    static std::thread::id worker = std::this_thread::get_id();
    return deputy::start() && deputy::run([] { worker = std::this_thread::get_id(); }, kPatience) &&
           worker != std::this_thread::get_id();
  });
}

TEST(Deputy, NoThreadStartsOnceTheProcessEndsWithoutIt) {
  expect_in_a_new_process([] {
    OwnThread thread("late", [] { return OwnThread::kUntilWoken; });
    return !deputy::run([] {}, kPatience) && !thread.wake();
  });
}

}  // namespace
}  // namespace elastic::driver
