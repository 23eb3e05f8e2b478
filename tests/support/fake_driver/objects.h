#pragma once

// The driver's objects, and what its areas need from one another.

#include <cuda.h>

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/support/fake_driver/engine.h"
#include "tests/support/fake_driver/handles.h"
#include "tests/support/fake_driver/image.h"

namespace fake {

inline constexpr int kDevices = 2;
inline constexpr int kMostSharedBytes = 227 << 10;

struct Stream;

struct Context {
  using Handle = CUcontext;
  static constexpr const char* kKind = "context";
  Handle handle = nullptr;
  std::uint64_t id = 0;
  CUdevice device = 0;
  Engine engine;
  std::map<CUdeviceptr, std::vector<char>> memory;
  std::set<CUdeviceptr> pinned;
  std::optional<std::chrono::steady_clock::time_point> seen_at;  ///< For a clock that follows the host's.
  std::vector<std::span<char>> registered;
  Stream* legacy_stream = nullptr;
  std::map<std::uint64_t, Stream*> stream_of_thread;
  std::vector<Stream*> capturing;
  /// For each job, the end and the stream of the last launch that used it.
  std::map<CUdeviceptr, std::pair<MarkerPointer, std::uint64_t>> job_users;
};

struct GreenContext {
  using Handle = CUgreenCtx;
  static constexpr const char* kKind = "green context";
  Handle handle = nullptr;
  Context* primary = nullptr;
  SmRange sms;
};

struct Function;

/// What a launch has of its own, or else from its stream.
struct Settings {
  int priority = 0;
  CUlaunchMemSyncDomain domain = CU_LAUNCH_MEM_SYNC_DOMAIN_DEFAULT;
  std::size_t window_bytes = 0;

  /// False for any other attribute.
  bool set(CUlaunchAttributeID id, const CUlaunchAttributeValue& value);
};

/// A launch that has passed the driver's checks.
struct Launch {
  CUfunction function = nullptr;
  Extent grid;
  Extent block;
  Extent cluster;
  std::uint32_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  int node_priority = 0;
  Settings settings;
  std::string arguments;  ///< Laid out as the kernel's parameters.
  CUgreenCtx green = nullptr;
};

struct Capture {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::thread::id thread = std::this_thread::get_id();
  bool is_valid = true;
  std::vector<Launch> launches;
};

struct Stream {
  using Handle = CUstream;
  static constexpr const char* kKind = "stream";
  Handle handle = nullptr;
  std::uint64_t id = 0;
  Context* context = nullptr;
  const char* role = "created";
  Settings settings;
  CUgreenCtx green = nullptr;
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  std::optional<Capture> capture;
};

struct Event {
  using Handle = CUevent;
  static constexpr const char* kKind = "event";
  Handle handle = nullptr;
  Context* context = nullptr;
  bool has_timing = true;
  bool follows_context = false;
  MarkerPointer marker;  ///< Null until it is recorded.
};

struct Module {
  using Handle = CUmodule;
  static constexpr const char* kKind = "module";
  Handle handle = nullptr;
  Context* context = nullptr;
  CUlibrary library = nullptr;
  Image image;
  std::map<std::string, CUdeviceptr> variables;
  std::map<std::string, Function*> functions;
};

struct Function {
  using Handle = CUfunction;
  static constexpr const char* kKind = "function";
  Handle handle = nullptr;
  Module* module = nullptr;
  std::string name;
  KernelCode code;
  std::map<CUfunction_attribute, int> attributes;
};

/// Of a green context, its primary one.
Context& current_context();
/// Null unless the current context is green.
CUgreenCtx current_green_context();
Context& retain_primary(CUdevice device);
void release_primary(CUdevice device);

Stream& create_stream(Context& context, const char* role, bool waits_for_legacy);

/// Understands the names of the default streams.
Stream& stream_of(CUstream handle);
MarkerPointer submit(Stream& stream, Work work);
/// Reached when all the work that the context now holds has ended.
MarkerPointer mark_context(Context& context);
/// Work that a real driver starts only on an idle GPU, holding up every other call until then.
void expect_idle(const Context& context, const char* action);

/// These fail, and invalidate the captures concerned.
void forbid_while_capturing(Stream& stream);
void forbid_while_any_captures(Context& context);
/// For calls that a thread may make during a capture only in relaxed mode.
void forbid_unless_relaxed(Context& context);

/// With FAKE_CUDA_REAL_TIME, brings every context's clock up to the host's.
void follow_host_clock();

/// A range of addresses with no memory behind it.
CUdeviceptr reserve(std::size_t bytes);
/// Frees it if it is of a pool or a graph.
bool free_in_order(CUdeviceptr address);
/// Pools give back what is past their thresholds.
void release_from_pools();
CUdeviceptr allocate(Context& context, std::size_t bytes);
/// Null unless the range lies within one allocation.
char* find_memory(Context& context, CUdeviceptr address, std::size_t bytes);

Module& load_module(Context& context, Image image);
void unload_module(Module& module);
Function& function_of(Module& module, const std::string& name);
CUdeviceptr variable_of(const Module& module, const char* name, std::size_t* bytes);
std::string read_file(const char* path);
/// Takes a CUfunction or a CUkernel.
Function& function_in(Context& context, const void* handle);

Launch checked_launch(const CUlaunchConfig& config, const Function& function, void** pointers, void** extra);
/// Records the launch and queues it.
void run(const Launch& launch, Stream& stream);

}  // namespace fake
