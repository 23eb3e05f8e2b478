#include "tests/support/interpreter/gpu.h"

#include <algorithm>
#include <list>

#include "support/text.h"
#include "tests/support/interpreter/block.h"
#include "tests/support/interpreter/execute.h"
#include "tests/support/interpreter/random.h"
#include "tests/support/interpreter/rendezvous.h"

namespace elastic::interpreter {
namespace {

constexpr std::uint32_t kMaxBlockThreads = 1024;
constexpr std::uint32_t kTurnsPerStarvedTurn = 200;

/// A launch with blocks still to start.
struct Queue {
  const Launch* launch = nullptr;
  const Routine* kernel = nullptr;
  Bytes parameters;
  std::uint64_t next_block = 0;
};

Queue enqueue(const Launch& launch) {
  const auto require = [&](bool condition, std::string_view problem) {
    if (!condition) throw Outcome{Ending::invalid_launch, concat(launch.kernel, ": ", problem)};
  };
  Queue queue{&launch, launch.program->find_routine(launch.kernel)};
  require(queue.kernel && queue.kernel->is_kernel, "no such kernel");
  require(launch.grid.size() > 0 && launch.block.size() > 0 && launch.block.size() <= kMaxBlockThreads, "bad shape");
  require(launch.arguments.size() == queue.kernel->parameters.size(), "wrong number of arguments");
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const Value& parameter = queue.kernel->parameters[i];
    require(launch.arguments[i].size() == parameter.index, concat("argument ", i, " has the wrong size"));
    queue.parameters.resize(parameter.number - kParamStart);
    queue.parameters.insert(queue.parameters.end(), launch.arguments[i].begin(), launch.arguments[i].end());
  }
  return queue;
}

class Scheduler {
 public:
  Scheduler(const Gpu& gpu, Memory& memory, const Schedule& schedule)
      : machine_{gpu, memory}, schedule_(schedule), random_(schedule.seed) {
    progress_.resident.resize(gpu.sm_ids.size());
    // The clock's low word soon wraps, and its speed varies so that time-driven code takes each of its paths.
    machine_.first_cycle = low_bits(32) - random_.below(100'000);
    machine_.cycles_per_step = random_.pick({1, 1, 8, 200});
    if (schedule.starts_blocks_late) turns_per_start_ = random_.pick({20, 300});
  }

  void run(const std::vector<Launch>& launches) {
    for (const Launch& launch : launches) queues_.push_back(enqueue(launch));
    while (!queues_.empty() || !blocks_.empty()) {
      const bool idle = favoured_.empty() && starved_.empty();
      if (can_start_block() && (idle || random_.one_in(turns_per_start_))) {
        start_block();
      } else if (idle) {
        throw Outcome{Ending::deadlock, describe_deadlock()};
      } else {
        give_turn();
      }
      ++progress_.turns;
      if (schedule_.between_turns) schedule_.between_turns(progress_);
    }
  }

 private:
  bool can_start_block() const {
    return !queues_.empty() && blocks_.size() < machine_.gpu.sm_ids.size() * machine_.gpu.slots_per_sm;
  }

  std::size_t take_slot() {
    std::size_t sm = random_.below(progress_.resident.size());
    while (progress_.resident[sm] == machine_.gpu.slots_per_sm) sm = (sm + 1) % progress_.resident.size();
    ++progress_.resident[sm];
    ++progress_.blocks_started;
    return sm;
  }

  void start_block() {
    const auto queue = queues_.begin() + random_.below(queues_.size());
    const Launch& launch = *queue->launch;
    Block& block = blocks_.emplace_back(
        Block{&machine_, &launch, queue->next_block++, take_slot(), random_.next(), queue->parameters});
    block.shared.resize(launch.program->static_shared_bytes() + launch.dynamic_shared_bytes);
    std::ranges::generate(block.shared, [this] { return static_cast<std::uint8_t>(random_.next()); });
    start_threads(block, *queue->kernel);
    if (queue->next_block == launch.grid.size()) queues_.erase(queue);
  }

  void start_threads(Block& block, const Routine& kernel) {
    block.live_threads = block.launch->block.size();
    block.threads.resize(block.live_threads);
    // The first thread is the likeliest to have duties of its own.
    const std::uint32_t victim = random_.one_in(3) ? 0 : random_.below(block.live_threads);
    const bool whole_block = schedule_.order == Order::starve_block && random_.one_in(3);
    for (std::uint32_t index = 0; index < block.threads.size(); ++index) {
      Thread& thread = block.threads[index];
      thread.block = &block;
      thread.index = index;
      thread.starved = whole_block || (schedule_.order == Order::starve_thread && index == victim) ||
                       (schedule_.order == Order::starve_warp && index / kWarpSize == victim / kWarpSize);
      thread.enter(kernel);
      make_ready(&thread);
    }
  }

  void make_ready(Thread* thread) { (thread->starved ? starved_ : favoured_).push_back(thread); }

  Thread& take_ready_thread() {
    const bool starved_turn = favoured_.empty() || (!starved_.empty() && random_.one_in(kTurnsPerStarvedTurn));
    std::vector<Thread*>& ready = starved_turn ? starved_ : favoured_;
    std::swap(ready[random_.below(ready.size())], ready.back());
    Thread& thread = *ready.back();
    ready.pop_back();
    return thread;
  }

  void give_turn() {
    Thread& thread = take_ready_thread();
    woken_.clear();
    try {
      take_turn(thread, schedule_.order == Order::bursts ? random_.between(1, 100) : 1);
      if (machine_.steps > schedule_.step_limit) throw Outcome{Ending::step_limit, "the step limit is reached"};
      if (thread.state == Thread::State::runnable) return make_ready(&thread);
      settle(thread, woken_);
    } catch (const Outcome& outcome) {
      throw Outcome{outcome.ending, concat(outcome.message, ": ", thread.describe())};
    }
    for (Thread* other : woken_) make_ready(other);
    if (thread.block->live_threads == 0) end_block(thread.block);
  }

  void end_block(const Block* ended) {
    --progress_.resident[ended->sm];
    blocks_.remove_if([ended](const Block& block) { return &block == ended; });
  }

  std::string describe_deadlock() const {
    std::string text = "deadlock";
    std::vector<const Op*> places;
    for (const Thread& thread : blocks_.front().threads) {
      if (thread.state != Thread::State::waiting || std::ranges::count(places, thread.op) != 0) continue;
      places.push_back(thread.op);
      text += concat("; ", thread.describe());
    }
    return text;
  }

  Machine machine_;
  const Schedule& schedule_;
  Random random_;
  std::uint32_t turns_per_start_ = 1;
  Progress progress_;
  std::vector<Queue> queues_;
  std::list<Block> blocks_;
  std::vector<Thread*> favoured_;
  std::vector<Thread*> starved_;
  std::vector<Thread*> woken_;
};

}  // namespace

Outcome run(const Gpu& gpu, Memory& memory, const std::vector<Launch>& launches, const Schedule& schedule) {
  try {
    Scheduler(gpu, memory, schedule).run(launches);
  } catch (const Outcome& outcome) {
    return outcome;
  }
  return {};
}

}  // namespace elastic::interpreter
