#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "launch/graphs/graph_copy.h"

namespace elastic::launch {

/// An executable graph of ours that is launched in place of one of the program's. The driver orders the launches of
/// each; this orders those of the one after those of the other, so a node's job is never in use twice.
class RewrittenGraph {
 public:
  /// `flags` are those of the program's executable.
  RewrittenGraph(std::shared_ptr<registry::Context> context, std::uint64_t flags);
  RewrittenGraph(const RewrittenGraph&) = delete;
  RewrittenGraph& operator=(const RewrittenGraph&) = delete;
  ~RewrittenGraph();

  /// Brings it up to date. False if it cannot be had. It may then change no node, and so have no executable.
  bool fit(GraphCopy& graph_copy, const Layout& layout);
  bool exists() const { return executable_ != nullptr; }
  Mode mode() const { return layout_.mode(); }
  bool is_confined() const { return layout_.partition != nullptr; }
  const std::vector<Launches>& census() const { return census_; }

  /// The graph copy's nodes have changed.
  void outdate() { is_current_ = false; }
  void set_enabled(CUgraphNode node, bool enabled);
  /// Lets go at once of all that the last graph copy referred to, such as user objects.
  void move_to(GraphCopy& graph_copy);
  /// Launches that are queued still run.
  void discard();

  /// Makes the stream wait for the last launch if need be, before ours or the program's is launched.
  CUresult queue_behind_last(bool ours, CUstream handle, const registry::Stream* stream);
  CUresult launch(CUstream handle) const;
  /// After each launch. With `mark`, an event lets one of the other kind follow on another stream.
  void note_launch(bool ours, CUstream handle, const registry::Stream* stream, bool mark);
  bool ran_last() const { return last_ && last_->generation != 0; }
  bool is_of_stream() const { return layout_.is_of_stream(); }

 private:
  struct Launch {
    std::uint64_t generation = 0;  ///< 0 for the program's executable.
    std::optional<std::uint64_t> stream;
    bool is_marked = false;
  };

  bool has_new_forms() const;
  bool has_lost_a_kernel() const;
  bool update_or_instantiate(const GraphCopy& graph_copy, std::uint64_t flags);

  std::shared_ptr<registry::Context> context_;
  std::uint64_t programs_flags_;

  CUgraphExec executable_ = nullptr;
  std::uint64_t generation_ = 0;
  std::uint64_t flags_ = 0;
  bool knows_nodes_ = false;  ///< Whether it was instantiated from today's graph copy, whose nodes then name its own.
  bool is_current_ = false;
  Layout layout_;
  std::vector<Launches> census_;
  std::vector<CUdeviceptr> jobs_;

  std::optional<Launch> last_;
  CUevent ended_ = nullptr;
  bool lost_track_ = false;  ///< Of a launch of ours, so its jobs are never given back.
};

}  // namespace elastic::launch
