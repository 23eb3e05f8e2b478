#include "launch/gate/other_processes.h"

#include <thread>

#include "peers/board.h"
#include "support/log.h"
#include "support/user_text.h"

namespace elastic::launch {
namespace {

void open_board(const Options& options, registry::Context& context) {
  if (!options.schedules_all() || options.policy == Policy::fixed) return;
  if (!context.gpu.is_under_mps) {
    log::info("nothing is resized for other processes: without MPS, CUDA never runs their kernels beside ours");
    return;
  }
  auto board = peers::Board::open(options.status_dir, context.gpu.uuid, context.gpu.sms);
  if (!board) {
    log::warn_once("peers", printable(concat("nothing is resized for other processes: ", board.error().message)));
    return;
  }
  context.board = *std::move(board);
  context.has_board = true;
}

}  // namespace

void seek_board(const Options& options, registry::Context& context) {
  std::call_once(context.board_sought, [&] { open_board(options, context); });
  context.has_sought_board = true;
}

bool meets_other_process(registry::Context& context, registry::Clock::time_point now) {
  context.sought_processes_at.store(now, std::memory_order_relaxed);
  context.board->note_launch(now);
  return context.board->has_other_launched(now, registry::kAloneAfter);
}

bool has_waiting_neighbour(const registry::Context& context) {
  return context.is_delegated && context.board->has_suspect(registry::coarse_now());
}

bool may_confine_beside_others(registry::Context& context) {
  if (!context.is_delegated) return true;
  const registry::Clock::time_point now = registry::coarse_now();
  // A launch that is refused must not keep the other side waiting.
  if (context.board->has_suspect(now)) return false;
  context.board->note_confined_work(now);
  return !context.board->has_suspect(now);
}

bool has_any_process_confined_work(const registry::Context& context) {
  return context.has_board && context.board->has_confined_work(registry::coarse_now());
}

void outwait_confined_work(registry::Context& context) {
  const registry::Clock::time_point deadline = registry::coarse_now() + registry::kLongestHold;
  for (auto now = registry::coarse_now(); now < deadline; now = registry::coarse_now()) {
    context.board->note_suspect(now);
    if (!context.board->has_confined_work(now)) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace elastic::launch
