#include "launch/graphs/rewritten_graph.h"

#include <algorithm>
#include <utility>

#include "driver/graph_api.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using driver::api;
using driver::graph_api;

constexpr std::uint64_t kNodePriority = CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;

}  // namespace

RewrittenGraph::RewrittenGraph(std::shared_ptr<registry::Context> context, std::uint64_t flags)
    : context_(std::move(context)), programs_flags_(flags & kNodePriority) {}

RewrittenGraph::~RewrittenGraph() {
  discard();
  if (ended_ == nullptr || !context_->alive) return;
  if (jobs_.empty() || lost_track_) {
    driver::api().cuEventDestroy(ended_);
    return;
  }
  try {
    context_->workspace->graph_jobs().give_back(std::move(jobs_), ended_);
  } catch (const std::bad_alloc&) {
    // The jobs stay taken.
  }
}

bool RewrittenGraph::has_new_forms() const {
  return std::ranges::any_of(census_, [](const Launches& launches) {
    return (launches.reason == Reason::not_ready || launches.reason == Reason::too_short) &&
           launches.kernel->forms() != nullptr;
  });
}

bool RewrittenGraph::has_lost_a_kernel() const {
  return std::ranges::any_of(census_, [](const Launches& launches) { return !launches.kernel->is_loaded(); });
}

bool RewrittenGraph::fit(GraphCopy& graph_copy, const Layout& layout) {
  if (is_current_ && layout == layout_ && !has_new_forms() && !has_lost_a_kernel()) return true;
  is_current_ = false;
  const driver::RelaxedCapture relaxed;
  const driver::ContextScope scope(context_->handle);
  if (!scope || !graph_copy.is_intact() || !driver::ensure_event(ended_)) return false;

  std::size_t used = 0;
  const auto next_job = [&]() -> std::optional<CUdeviceptr> {
    if (used == jobs_.size()) {
      const std::optional<CUdeviceptr> job = context_->workspace->graph_jobs().take();
      if (!job) return std::nullopt;
      jobs_.push_back(*job);
    }
    return jobs_[used++];
  };
  const bool is_urgent = programs_flags_ == 0 &&
                         std::ranges::any_of(layout.lanes, [](const Lane& lane) { return lane.assignment.urgent; });
  const std::optional<int> priority = is_urgent ? context_->gpu.highest_priority : layout.priority;
  const auto reasons = graph_copy.lay_out(layout, priority, next_job);
  if (!reasons) return false;
  census_ = take_census(graph_copy.nodes(), *reasons);
  const bool changes_nodes =
      graph_copy.has_checkpoints() || std::ranges::find(census_, Reason::none, &Launches::reason) != census_.end();
  // No update moves a node to another context.
  if (!changes_nodes || layout.partition != layout_.partition) discard();
  if (changes_nodes && !update_or_instantiate(graph_copy, priority ? kNodePriority : programs_flags_)) return false;
  layout_ = layout;
  is_current_ = true;
  return true;
}

bool RewrittenGraph::update_or_instantiate(const GraphCopy& graph_copy, std::uint64_t flags) {
  CUgraphExecUpdateResultInfo result{};
  if (executable_ != nullptr && flags == flags_ &&
      graph_api().cuGraphExecUpdate(executable_, graph_copy.graph(), &result) == CUDA_SUCCESS) {
    return true;
  }
  discard();
  CUgraphExec made = nullptr;
  if (graph_api().cuGraphInstantiateWithFlags(&made, graph_copy.graph(), flags) != CUDA_SUCCESS) return false;
  log::debug("a graph of ", graph_copy.nodes().size(), " kernel nodes has a new rewritten form");
  executable_ = made;
  ++generation_;
  flags_ = flags;
  knows_nodes_ = true;
  for (CUgraphNode node : graph_copy.disabled()) set_enabled(node, false);
  return executable_ != nullptr;
}

void RewrittenGraph::set_enabled(CUgraphNode node, bool enabled) {
  outdate();
  if (executable_ == nullptr) return;
  if (!knows_nodes_ || graph_api().cuGraphNodeSetEnabled(executable_, node, enabled ? 1 : 0) != CUDA_SUCCESS) discard();
}

void RewrittenGraph::move_to(GraphCopy& graph_copy) {
  outdate();
  knows_nodes_ = false;
  if (executable_ == nullptr) return;
  if (has_lost_a_kernel() || !ran_last() || is_confined() || !fit(graph_copy, layout_)) discard();
}

void RewrittenGraph::discard() {
  outdate();
  CUgraphExec executable = std::exchange(executable_, nullptr);
  if (executable != nullptr && context_->alive) graph_api().cuGraphExecDestroy(executable);
  layout_.partition.reset();
}

CUresult RewrittenGraph::queue_behind_last(bool ours, CUstream handle, const registry::Stream* stream) {
  if (!last_ || last_->generation == (ours ? generation_ : 0)) return CUDA_SUCCESS;
  if (stream != nullptr && last_->stream == stream->id) return CUDA_SUCCESS;
  if (!last_->is_marked) {
    if (ours) return CUDA_ERROR_NOT_READY;
    // Recording failed after a launch of ours, so all that is left is to wait for everything.
    if (const CUresult status = api().cuCtxRecordEvent(context_->handle, ended_); status != CUDA_SUCCESS) return status;
  }
  return api().cuStreamWaitEvent(handle, ended_, 0);
}

CUresult RewrittenGraph::launch(CUstream handle) const { return graph_api().cuGraphLaunch(executable_, handle); }

void RewrittenGraph::note_launch(bool ours, CUstream handle, const registry::Stream* stream, bool mark) {
  last_ = {.generation = ours ? generation_ : 0,
           .stream = stream == nullptr ? std::nullopt : std::optional(stream->id),
           .is_marked = mark && ended_ != nullptr && api().cuEventRecord(ended_, handle) == CUDA_SUCCESS};
  if (ours) lost_track_ = !last_->is_marked;
}

}  // namespace elastic::launch
