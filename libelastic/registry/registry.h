#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "registry/context.h"
#include "registry/journal.h"
#include "registry/kernel.h"
#include "registry/modules.h"
#include "registry/stream.h"
#include "registry/tally.h"
#include "registry/thread_cache.h"
#include "support/options.h"

namespace elastic::registry {

/// Whom a launch concerns. The pointers hold until this thread's next look-up.
struct Parties {
  Stream* stream = nullptr;  ///< Null if the stream is capturing or invalid.
  Kernel* kernel = nullptr;  ///< Null if the launch has no valid kernel or context.
  bool capturing = false;
};

enum class Capture : std::uint8_t { to_graph, to_graphics };

/// The program's contexts, modules, kernels and streams.
class Registry {
 public:
  explicit Registry(const Options& options)
      : loading_(options.loading), tallies_(!options.report.empty()), journal_(options.has_timeline()) {}

  /// Takes no lock and allocates nothing once this thread has seen the stream and the kernel.
  Parties look_up(CUstream stream, CUfunction function, const void* caller = nullptr);

  /// Null unless this thread has just noted the same launch, and its handles surely mean the same.
  const Repeats::Entry* find_repeat(const Repeats::Launch& launch) const {
    if (captures_.load(std::memory_order_relaxed) != 0) return nullptr;
    return ThreadCache::current().repeats.find(launch, version_of_handles());
  }
  void note_launch(const Repeats::Launch& launch, const Parties& parties) const {
    if (loading_.is_interposed && !parties.kernel->is_private)
      ThreadCache::current().repeats.add(launch, version_of_handles(), *parties.stream, *parties.kernel);
  }
  /// Before the driver may reuse its handle.
  void note_destroyed_stream() { ++destroyed_streams_; }

  /// For a graph's node, whose function the program may never have held. Either handle may be null.
  std::shared_ptr<Kernel> find_kernel(CUfunction function, CUkernel kernel, const std::shared_ptr<Context>& context);
  std::shared_ptr<Context> current_context();

  /// For a stream whose priority the driver has changed.
  void set_priority(Stream& stream, int priority);
  /// For a launch or a graph's node that has its own.
  void note_priority(Context& context, int priority);
  /// The program has changed some of this stream's.
  void note_changed_attributes(CUstream stream);

  std::vector<std::shared_ptr<Stream>> streams_since(const Context& context, Clock::time_point since);
  /// Those of one module come together.
  std::vector<std::shared_ptr<Kernel>> unvetted_kernels();
  std::vector<std::shared_ptr<Context>> contexts();
  /// Null unless it is known.
  std::shared_ptr<Context> primary_context(CUdevice device);
  Tallies& tallies() { return tallies_; }
  Journal& journal() { return journal_; }
  /// Brings the journal's streams up to date.
  void journal_streams();

  /// Our threads hold this around their driver calls. Meanwhile no context or module ends, and no capture begins.
  std::timed_mutex& lifetimes() { return lifetimes_; }
  /// Takes lifetimes() for one of the program's threads, or gives up after kLongestHold.
  std::unique_lock<std::timed_mutex> pause_own_threads();
  /// With lifetimes() held: whether our threads may call the driver for this context now.
  bool is_usable(Context& context) const { return is_alive(context) && captures_.load() == 0; }
  /// It also notices an end that no hook saw.
  static bool is_alive(Context& context);

  WaitingWork& waiting_work() { return waiting_work_; }

  bool is_capturing(CUstream stream) const;
  /// These take the stream in which it began.
  void begin_capture(Capture kind, CUstream origin);
  void end_capture(CUstream origin);
  bool has_capture_from(CUstream origin);

  void add_module(const void* handle, std::shared_ptr<Module> module);
  void add_module_of_library(CUmodule handle, CUlibrary library);
  void add_module_of_function(CUmodule handle, CUfunction function);
  void add_function(const void* handle, const void* module, const char* name, bool is_library_kernel);
  void add_function_of_kernel(CUfunction handle, CUkernel kernel);
  /// For a function whose loading was not seen.
  void adopt(CUfunction handle, const char* name, std::shared_ptr<Module> module);

  /// With lifetimes() held.
  void remove_module(const void* handle);
  void remove_contexts(const std::function<bool(const Context&)>& has_ended);
  /// Our modules in this context whose originals are gone.
  std::vector<CUmodule> take_orphans(const Context& context);

 private:
  std::uint64_t version_of_handles() const { return generation_.load() + destroyed_streams_.load(); }
  Stream* stream_of(CUstream handle);
  void reread_attributes(Stream& stream, CUstream handle);
  Kernel* kernel_of(CUfunction handle, const std::shared_ptr<Context>& context, const void* caller = nullptr);
  std::shared_ptr<Stream> find_or_add_stream(CUstream handle, std::uint64_t id);
  std::shared_ptr<Kernel> find_or_add_kernel(CUfunction handle, const std::shared_ptr<Context>& context,
                                             const void* caller);
  std::shared_ptr<Context> find_or_add_context(CUcontext handle);
  bool adopt_if_private(CUfunction handle, const Context& context, const void* caller);
  Origin origin_of(CUfunction handle);
  void prune_streams();
  void drop_ended_kernels();
  void count_captures();

  const Loading loading_;
  std::timed_mutex lifetimes_;
  std::atomic<int> captures_{0};
  /// Those among them that go to a graphics API. No call tells which streams take part, so all count as capturing.
  std::atomic<int> graphics_captures_{0};
  WaitingWork waiting_work_;
  std::atomic<std::uint64_t> generation_{0};  ///< Changes when a thread's cache may be stale.
  std::atomic<std::uint64_t> destroyed_streams_{0};
  std::atomic<std::uint64_t> attribute_changes_{0};
  Tallies tallies_;
  Journal journal_;

  std::mutex mutex_;  ///< Guards the rest. Never held across a driver call, which may block.
  struct OpenCapture {
    CUstream origin;
    CUcontext context;
    Capture kind;
  };
  std::vector<OpenCapture> open_captures_;
  Modules modules_;
  std::map<std::uint64_t, std::shared_ptr<Context>> contexts_;
  std::unordered_map<std::uint64_t, std::shared_ptr<Stream>> streams_;
  std::size_t prune_at_ = 0;
  std::map<std::tuple<const Context*, const Module*, const Tally*>, std::shared_ptr<Kernel>> kernels_;
  std::multimap<std::uint64_t, CUmodule> orphans_;  ///< By context id.
};

}  // namespace elastic::registry
