#include "launch/explicit/resizable.h"

#include <algorithm>

#include "driver/api.h"
#include "launch/mechanisms/loop.h"

namespace elastic::launch {

using driver::api;

std::uint32_t Resizable::seats_of(const Order& order) const {
  const std::uint32_t occupancy = record_.occupancy;
  return std::min(order.workers != 0 ? order.workers : order.seats(occupancy), order.gpu().sms * occupancy);
}

CUresult Resizable::write_table(const Order& order) {
  const std::uint32_t sms = order.gpu().sms;
  device::ShareTable shares = order.has_range() ? device::make_table(order.assignment.share, sms)
                                                : device::spread_seats(seats_of(order), record_.occupancy, sms);
  // The floor counts only the launch's own workers, and would keep them on SMs where helpers already fill the seats.
  if (has_helpers_ && !order.has_range()) shares.fewest_workers.fill(1);
  return OwnTables::write(*table_, shares, order.workspace().control_stream());
}

Outcome Resizable::launch(Order order, registry::Stream& stream) {
  const device::Extent grid = order.call.shape.grid;
  if (grid.size() > device::kMaxWindow) return Outcome::declined(Reason::too_large_to_resize);
  if (order.kernel.forms()->find(Mode::loop) == nullptr) {
    const rewrite::Eligibility& eligibility = order.kernel.forms()->eligibility;
    return Outcome::declined(eligibility.allows(Mode::loop) ? Reason::rule : eligibility.against_loop);
  }
  mirror_carveout(order.kernel, order.conditions.carveout_percent);
  LoopFit fit = fit_loop(order);
  if (fit.refusal != Reason::none) return Outcome::declined(fit.refusal);
  Workspace& workspace = order.workspace();
  const std::optional<CUdeviceptr> job = workspace.job_of(stream);
  if (!job) return Outcome::declined(Reason::no_memory);
  Submission submission(order.call, order.conditions, *fit.form, stream.argument_pointers);
  if (!submission.has_arguments() || !arguments_.save(order.call, *fit.form))
    return Outcome::declined(Reason::launch_arguments);
  if (is_urgent(order, stream)) submission.set_priority(workspace.highest_priority());
  submission.inherit_from(stream);
  attributes_ = submission.attributes();

  kernel_ = order.kernel.shared_from_this();
  function_ = fit.form->function;
  physical_ = fit.physical;
  physical_.grid.x = order.gpu().sms * fit.workers.occupancy;
  fit.workers.launched = physical_.grid.x;
  fit.workers.job = *job;
  fit.workers.serial = workspace.next_serial();
  record_ = device::loop_record({grid, 0, static_cast<std::uint32_t>(grid.size())}, fit.workers);
  seated_ = seats_ = seats_of(order);
  has_range_ = order.has_range();

  const driver::RelaxedCapture relaxed;
  const driver::ContextScope scope(context().handle);
  OwnTables& tables = workspace.own_tables();
  std::unique_lock lock(tables.mutex);
  table_ = tables.take(record_.serial);
  if (table_ == nullptr) return Outcome::declined(Reason::too_many_shares);
  record_.shares = table_->address;
  CUresult status = write_table(order);
  // A launch may block until its queue has room, and others must be able to resize meanwhile.
  lock.unlock();
  if (status == CUDA_SUCCESS) status = api().cuStreamWaitEvent(order.call.stream, table_->written, 0);
  if (status == CUDA_SUCCESS) status = submission.submit(record_, physical_, order.call.stream);
  const bool is_queued = status == CUDA_SUCCESS;
  if (is_queued) status = api().cuEventRecord(table_->ended, order.call.stream);
  lock.lock();
  table_->is_launching = false;
  return is_queued ? Outcome{.mode = Mode::loop, .status = status} : Outcome::declined(Reason::launch_refused, status);
}

Outcome Resizable::resize(Size size, Gate& gate) {
  const driver::RelaxedCapture relaxed;
  const driver::ContextScope scope(context().handle);
  {
    const std::lock_guard lock(context().workspace->own_tables().mutex);
    if (!OwnTables::serves(*table_, record_.serial)) return {Mode::loop};
    const Call no_call;
    const Conditions no_conditions;
    const Order order = order_of(size, no_call, no_conditions, *kernel_);
    if (const CUresult status = write_table(order); status != CUDA_SUCCESS)
      return {.mode = Mode::loop, .status = status};
    seats_ = seats_of(order);
    const bool moves = std::exchange(has_range_, order.has_range()) || order.has_range();
    seated_ = moves ? 0 : std::min(seated_, seats_);
    if (seated_ == seats_) return {Mode::loop};
  }
  // Only now, because a closed gate waits for this very launch.
  const Gate::Passage passage(gate);
  return send_helpers();
}

Outcome Resizable::send_helpers() {
  OwnTables& tables = context().workspace->own_tables();
  const std::lock_guard lock(tables.mutex);
  if (seated_ == seats_ || !OwnTables::serves(*table_, record_.serial) || !kernel_->is_loaded()) return {Mode::loop};
  CUstream stream = tables.stream_for_helpers();
  if (stream == nullptr) return Outcome::declined(Reason::too_many_helpers);
  has_helpers_ = true;
  // Only a grid that fills the GPU is sure to reach the SMs that have free seats.
  registry::Shape helpers = physical_;
  helpers.grid.x -= std::exchange(seated_, seats_);
  device::LaunchRecord record = device::helpers_record(record_, table_->address, seats_);
  CUresult status = api().cuStreamWaitEvent(stream, table_->written, 0);
  if (status == CUDA_SUCCESS)
    status = launch_kernel({function_, helpers, stream, arguments_.with(&record), nullptr, attributes_.span()});
  return {.mode = Mode::loop, .status = status};
}

CUresult Resizable::query() const {
  const driver::RelaxedCapture relaxed;
  const std::lock_guard lock(context().workspace->own_tables().mutex);
  return table_->serial == record_.serial ? api().cuEventQuery(table_->ended) : CUDA_SUCCESS;
}

}  // namespace elastic::launch
