#include "registry/registry.h"

#include <algorithm>
#include <utility>

#include "driver/api.h"
#include "registry/inherited.h"
#include "rewrite/families.h"
#include "support/cuda_libraries.h"

namespace elastic::registry {
namespace {

using driver::api;

bool has_name(CUfunction function, std::string_view expected) {
  const char* name = nullptr;
  return api().cuFuncGetName(&name, function) == CUDA_SUCCESS && name == expected;
}

bool is_primary(CUcontext context, CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  // Retaining an inactive primary context would create it.
  if (api().cuDevicePrimaryCtxGetState(device, &flags, &active) != CUDA_SUCCESS || active == 0) return false;
  CUcontext primary = nullptr;
  if (api().cuDevicePrimaryCtxRetain(&primary, device) != CUDA_SUCCESS) return false;
  api().cuDevicePrimaryCtxRelease(device);
  return primary == context;
}

}  // namespace

Parties Registry::look_up(CUstream stream, CUfunction function, const void* caller) {
  ThreadCache::current().keep_only(generation_.load(std::memory_order_acquire));
  Parties parties{.capturing = is_capturing(stream)};
  if (!parties.capturing) {
    parties.stream = stream_of(stream);
    if (parties.stream == nullptr) return parties;
  }
  if (function == nullptr) return parties;
  if (parties.stream != nullptr) {
    parties.kernel = kernel_of(function, parties.stream->context, caller);
  } else if (const auto context = current_context()) {
    parties.kernel = kernel_of(function, context, caller);
  }
  return parties;
}

std::shared_ptr<Kernel> Registry::find_kernel(CUfunction function, CUkernel kernel,
                                              const std::shared_ptr<Context>& context) {
  ThreadCache::current().keep_only(generation_.load(std::memory_order_acquire));
  const auto handle = reinterpret_cast<CUfunction>(kernel);
  Kernel* found = handle == nullptr ? nullptr : kernel_of(handle, context);
  if (found == nullptr || !found->module || (function != nullptr && function != found->original)) {
    found = kernel_of(function, context);
  }
  if (found == nullptr) return nullptr;
  if (!found->module && function != nullptr) {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, known] : kernels_) {
      if (known->original == function && known->context == context) return known;
    }
  }
  return found->shared_from_this();
}

bool Registry::is_capturing(CUstream stream) const {
  if (captures_.load(std::memory_order_relaxed) == 0 && loading_.is_interposed) return false;
  if (graphics_captures_ != 0) return true;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult result = api().cuStreamIsCapturing(stream, &status);
  if (result == CUDA_ERROR_INVALID_HANDLE || result == CUDA_ERROR_INVALID_CONTEXT ||
      result == CUDA_ERROR_NOT_INITIALIZED)
    return false;
  return result != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

Stream* Registry::stream_of(CUstream handle) {
  unsigned long long id = 0;
  if (api().cuStreamGetId(handle, &id) != CUDA_SUCCESS) return nullptr;
  std::shared_ptr<Stream>& entry = ThreadCache::current().stream_entry(id);
  if (!entry || entry->id != id) entry = find_or_add_stream(handle, id);
  if (entry && entry->attribute_changes.load(std::memory_order_relaxed) != attribute_changes_)
    reread_attributes(*entry, handle);
  return entry.get();
}

// A capturing stream has no id, so a change is not tied to its stream: each reads its own again when it is next used.
void Registry::note_changed_attributes(CUstream stream) {
  ++attribute_changes_;
  look_up(stream, nullptr);
}

void Registry::reread_attributes(Stream& stream, CUstream handle) {
  stream.attribute_changes = attribute_changes_.load();
  if (int priority = 0; api().cuStreamGetPriority(handle, &priority) == CUDA_SUCCESS && priority != stream.priority)
    set_priority(stream, priority);
  std::vector<CUlaunchAttribute> inherited = read_inherited_attributes(handle);
  const std::lock_guard lock(stream.order);
  stream.inherited = std::move(inherited);
}

Kernel* Registry::kernel_of(CUfunction handle, const std::shared_ptr<Context>& context, const void* caller) {
  ThreadCache::KernelEntry& entry = ThreadCache::current().kernel_entry(handle, context.get());
  if (!entry.kernel || entry.handle != handle || entry.kernel->context != context ||
      (entry.kernel->is_private && !has_name(handle, entry.kernel->name()))) {
    entry = {handle, find_or_add_kernel(handle, context, caller)};
  }
  return entry.kernel.get();
}

std::shared_ptr<Stream> Registry::find_or_add_stream(CUstream handle, std::uint64_t id) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = streams_.find(id); found != streams_.end()) return found->second;
  }
  auto stream = std::make_shared<Stream>();
  stream->id = id;
  stream->last_launch = coarse_now();
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  stream->is_green = api().cuStreamGetGreenCtx(handle, &green) == CUDA_SUCCESS && green != nullptr;
  if (stream->is_green) {
    // Only one thread may have a green context current, so we never push the stream's own.
    stream->context = current_context();
  } else if (api().cuStreamGetCtx(handle, &context) == CUDA_SUCCESS) {
    stream->context = find_or_add_context(context);
  }
  int priority = 0;
  if (!stream->context || api().cuStreamGetPriority(handle, &priority) != CUDA_SUCCESS) return nullptr;
  stream->priority = priority;
  stream->attribute_changes = attribute_changes_.load();
  stream->inherited = read_inherited_attributes(handle);
  stream->is_always_scheduled = loading_.is_preloaded;
  unsigned flags = 0;
  stream->is_blocking = api().cuStreamGetFlags(handle, &flags) != CUDA_SUCCESS || (flags & CU_STREAM_NON_BLOCKING) == 0;
  const std::lock_guard lock(mutex_);
  stream->context->highest_priority = std::min(stream->context->highest_priority.load(), priority);
  prune_streams();
  return streams_.try_emplace(id, std::move(stream)).first->second;
}

// Per-thread streams end without a call, so none is followed to its end: idle ones are dropped, and may come back.
void Registry::prune_streams() {
  constexpr std::size_t kFewStreams = 256;
  if (streams_.size() < std::max(prune_at_, kFewStreams)) return;
  const Clock::time_point idle_since = coarse_now() - kAloneAfter;
  std::erase_if(streams_, [&](const auto& entry) {
    const Stream& stream = *entry.second;
    return stream.last_launch.load() < idle_since && stream.probe.load() == nullptr && !stream.goals.are_any();
  });
  prune_at_ = streams_.size() + streams_.size() / 4;
  ++generation_;
}

void Registry::journal_streams() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, stream] : streams_) journal_.see(*stream);
}

void Registry::set_priority(Stream& stream, int priority) {
  const std::lock_guard lock(mutex_);
  stream.priority = priority;
  for (const auto& [id, other] : streams_) {
    if (other->context == stream.context) priority = std::min(priority, other->priority.load());
  }
  stream.context->highest_priority = std::min(priority, stream.context->highest_own_priority.load());
}

void Registry::note_priority(Context& context, int priority) {
  if (priority >= context.highest_own_priority.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(mutex_);
  context.highest_own_priority = std::min(priority, context.highest_own_priority.load());
  context.highest_priority = std::min(priority, context.highest_priority.load());
}

std::shared_ptr<Context> Registry::current_context() {
  CUcontext handle = nullptr;
  if (api().cuCtxGetCurrent(&handle) != CUDA_SUCCESS || handle == nullptr) return nullptr;
  return find_or_add_context(handle);
}

std::shared_ptr<Context> Registry::find_or_add_context(CUcontext handle) {
  unsigned long long id = 0;
  if (api().cuCtxGetId(handle, &id) != CUDA_SUCCESS) return nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = contexts_.find(id); found != contexts_.end()) return found->second;
  }
  const driver::ContextScope scope(handle);
  if (!scope) return nullptr;
  const auto gpu = driver::describe_current_gpu();
  if (!gpu) return nullptr;
  auto context = std::make_shared<Context>();
  context->handle = handle;
  context->id = id;
  context->waiting_work = &waiting_work_;
  context->gpu = *gpu;
  context->is_primary = is_primary(handle, gpu->device);
  const std::lock_guard lock(mutex_);
  return contexts_.try_emplace(id, std::move(context)).first->second;
}

/// cuFFT loads and unloads its kernels by calls that have no name to hook. Only their launches show whose they are.
bool Registry::adopt_if_private(CUfunction handle, const Context& context, const void* caller) {
  auto module = std::make_shared<Module>();
  module->owner = library_at(caller);
  const char* name = nullptr;
  if (!rewrite::loads_privately(module->owner) || api().cuFuncGetName(&name, handle) != CUDA_SUCCESS) return false;
  module->context = context.handle;
  module->is_private = true;
  adopt(handle, name, std::move(module));
  return true;
}

Origin Registry::origin_of(CUfunction handle) {
  const std::lock_guard lock(mutex_);
  const Origin* origin = modules_.find(handle);
  if (origin == nullptr) return {.name = "(unknown)"};
  if (Module* module = origin->module.get(); module != nullptr && module->preserved != nullptr) {
    module->image = image::read_memory(std::exchange(module->preserved, nullptr));
  }
  return *origin;
}

std::shared_ptr<Kernel> Registry::find_or_add_kernel(CUfunction handle, const std::shared_ptr<Context>& context,
                                                     const void* caller) {
  Origin origin = origin_of(handle);
  // A library's functions end with their context, and a graph node can bring their address back as another's.
  if (const char* name = nullptr; origin.module && !origin.is_library_kernel &&
                                  api().cuFuncGetName(&name, handle) == CUDA_SUCCESS && origin.name != name) {
    if (origin.module->is_private) remove_module(origin.module.get());
    origin = {.name = name};
  }
  if (!origin.module && caller != nullptr && adopt_if_private(handle, *context, caller)) origin = origin_of(handle);
  Tally& tally = tallies_.of(origin.name);
  {
    const std::lock_guard lock(tally.mutex);
    tally.architecture = context->gpu.architecture;
  }
  const std::tuple key(context.get(), origin.module.get(), &tally);
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  }
  auto kernel = std::make_shared<Kernel>();
  kernel->context = context;
  kernel->tally = &tally;
  kernel->module = std::move(origin.module);
  if (kernel->module) {
    // This may load the kernel, which the launch that brought us here is about to do anyway.
    const driver::ContextScope scope(context->handle);
    kernel->original = handle;
    kernel->is_private = kernel->module->is_private;
    if (origin.is_library_kernel &&
        api().cuKernelGetFunction(&kernel->original, reinterpret_cast<CUkernel>(handle)) != CUDA_SUCCESS) {
      return nullptr;
    }
    auto footprint = driver::footprint_of(kernel->original);
    // A function that its module only listed has no attributes until it is loaded.
    if (!footprint && api().cuFuncLoad(kernel->original) == CUDA_SUCCESS) {
      footprint = driver::footprint_of(kernel->original);
    }
    if (!footprint) return nullptr;
    kernel->footprint = *footprint;
  }
  const std::lock_guard lock(mutex_);
  const auto [entry, added] = kernels_.try_emplace(key, std::move(kernel));
  if (added) ++waiting_work_.unvetted_kernels;
  return entry->second;
}

std::vector<std::shared_ptr<Stream>> Registry::streams_since(const Context& context, Clock::time_point since) {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Stream>> recent;
  for (const auto& [id, stream] : streams_) {
    if (stream->context.get() == &context && stream->last_launch.load() >= since) recent.push_back(stream);
  }
  return recent;
}

std::vector<std::shared_ptr<Kernel>> Registry::unvetted_kernels() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Kernel>> unvetted;
  for (const auto& [key, kernel] : kernels_) {
    if (!kernel->is_vetted()) unvetted.push_back(kernel);
  }
  return unvetted;
}

std::vector<std::shared_ptr<Context>> Registry::contexts() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Context>> all;
  all.reserve(contexts_.size());
  for (const auto& [id, context] : contexts_) all.push_back(context);
  return all;
}

std::shared_ptr<Context> Registry::primary_context(CUdevice device) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, context] : contexts_) {
    if (context->is_primary && context->gpu.device == device) return context;
  }
  return nullptr;
}

bool Registry::is_alive(Context& context) {
  if (!context.alive) return false;
  unsigned long long id = 0;
  if (api().cuCtxGetId(context.handle, &id) != CUDA_SUCCESS || id != context.id) context.alive = false;
  return context.alive;
}

std::unique_lock<std::timed_mutex> Registry::pause_own_threads() {
  return {lifetimes_, std::chrono::system_clock::now() + kLongestHold};
}

void Registry::begin_capture(Capture kind, CUstream origin) {
  const auto paused = pause_own_threads();
  CUcontext context = nullptr;
  api().cuStreamGetCtx(origin, &context);
  const std::lock_guard lock(mutex_);
  open_captures_.push_back({origin, context, kind});
  count_captures();
}

/// A handle is listed twice while a second attempt to begin fails, and each thread's default stream has the same.
void Registry::end_capture(CUstream origin) {
  const std::lock_guard lock(mutex_);
  const auto last = std::find_if(open_captures_.rbegin(), open_captures_.rend(),
                                 [origin](const OpenCapture& each) { return each.origin == origin; });
  if (last != open_captures_.rend()) open_captures_.erase(std::next(last).base());
  count_captures();
}

bool Registry::has_capture_from(CUstream origin) {
  if (captures_ == 0) return false;
  const std::lock_guard lock(mutex_);
  return std::ranges::count(open_captures_, origin, &OpenCapture::origin) != 0;
}

void Registry::count_captures() {
  graphics_captures_ = static_cast<int>(std::ranges::count(open_captures_, Capture::to_graphics, &OpenCapture::kind));
  captures_ = static_cast<int>(open_captures_.size());
}

void Registry::add_module(const void* handle, std::shared_ptr<Module> module) {
  const std::lock_guard lock(mutex_);
  modules_.add(handle, std::move(module));
}

void Registry::add_module_of_library(CUmodule handle, CUlibrary library) {
  const std::lock_guard lock(mutex_);
  modules_.add_alias(handle, library);
}

void Registry::add_module_of_function(CUmodule handle, CUfunction function) {
  const std::lock_guard lock(mutex_);
  const Origin* origin = modules_.find(function);
  if (origin != nullptr && origin->module) modules_.add(handle, origin->module);
}

void Registry::add_function(const void* handle, const void* module, const char* name, bool is_library_kernel) {
  const std::lock_guard lock(mutex_);
  if (modules_.add_function(handle, module, name, is_library_kernel)) ++generation_;
}

void Registry::add_function_of_kernel(CUfunction handle, CUkernel kernel) {
  const std::lock_guard lock(mutex_);
  if (modules_.add_function_of_kernel(handle, kernel)) ++generation_;
}

void Registry::adopt(CUfunction handle, const char* name, std::shared_ptr<Module> module) {
  const std::lock_guard lock(mutex_);
  const Module* key = module.get();
  modules_.add(key, std::move(module));
  modules_.add_function(handle, key, name, false);
  ++generation_;
}

void Registry::remove_module(const void* handle) {
  const std::lock_guard lock(mutex_);
  modules_.remove(handle);
  drop_ended_kernels();
}

void Registry::remove_contexts(const std::function<bool(const Context&)>& has_ended) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, context] : contexts_) {
    if (!has_ended(*context)) continue;
    context->alive = false;
    modules_.remove_all_in(context->handle);
    orphans_.erase(id);
    std::erase_if(open_captures_, [handle = context->handle](const auto& each) { return each.context == handle; });
  }
  count_captures();
  std::erase_if(contexts_, [](const auto& entry) { return !entry.second->alive; });
  std::erase_if(streams_, [](const auto& entry) { return !entry.second->context->alive; });
  drop_ended_kernels();
}

void Registry::drop_ended_kernels() {
  std::erase_if(kernels_, [this](const auto& entry) {
    Kernel& kernel = *entry.second;
    if (kernel.context->alive && kernel.is_loaded()) return false;
    // Either end waits for its last launch.
    kernel.vet(false, rewrite::Confinable::never);
    if (const Forms* forms = kernel.forms(); forms != nullptr && kernel.context->alive) {
      for (const Form& form : forms->all) orphans_.emplace(kernel.context->id, form.module);
    }
    return true;
  });
  ++generation_;
}

std::vector<CUmodule> Registry::take_orphans(const Context& context) {
  const std::lock_guard lock(mutex_);
  std::vector<CUmodule> modules;
  while (const auto orphan = orphans_.extract(context.id)) modules.push_back(orphan.mapped());
  return modules;
}

}  // namespace elastic::registry
