#include "driver/deputy.h"

#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <thread>

#include "driver/own_thread.h"

namespace elastic::driver::deputy {
namespace {

enum class State : std::uint8_t { unstarted, starting, idle, busy, barred };

constinit std::atomic<State> state{State::unstarted};
constinit std::atomic<void (*)()> errand{nullptr};
sem_t called;

bool change(State from, State to) { return state.compare_exchange_strong(from, to); }

[[noreturn]] void serve() {
  const Inside inside;
  pthread_setname_np(pthread_self(), "elastic-deputy");
  while (true) {
    if (sem_wait(&called) != 0) continue;
    try {
      errand.load()();
    } catch (const std::exception&) {
      // The process is ending, and nobody could act on it.
    }
    state = State::idle;
  }
}

}  // namespace

bool start() {
  if (!change(State::unstarted, State::starting)) return state != State::barred;
  sem_init(&called, 0, 0);
  try {
    std::thread(serve).detach();
  } catch (const std::exception&) {
    state = State::unstarted;
    throw;
  }
  state = State::idle;
  return true;
}

bool run(void (*work)(), std::chrono::seconds patience) noexcept {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  const auto outlast = [deadline](State passing) {
    while (state == passing && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  change(State::unstarted, State::barred);
  outlast(State::starting);
  if (!change(State::idle, State::busy)) return false;
  errand = work;
  sem_post(&called);
  outlast(State::busy);
  return state == State::idle;
}

}  // namespace elastic::driver::deputy
