#include "interpose/hook.h"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstring>

#include "driver/lookup.h"
#include "interpose/plain_calls.h"
#include "support/log.h"

namespace elastic::interpose {

// Only their addresses are needed here.
#define ELASTIC_ONE(symbol, ...) void entry_##symbol() asm(#symbol);
#define ELASTIC_BOTH(symbol, suffix, ...) \
  void entry_##symbol() asm(#symbol);     \
  void entry_##symbol##suffix() asm(#symbol #suffix);
ELASTIC_HOOKS(ELASTIC_ONE, ELASTIC_BOTH)
#undef ELASTIC_ONE
#undef ELASTIC_BOTH

namespace {

#define ELASTIC_ONE(symbol, version, ...) {#symbol, name_without_suffixes(#symbol), version, false, entry_##symbol},
#define ELASTIC_BOTH(symbol, suffix, version, per_thread_version, ...)       \
  {#symbol, name_without_suffixes(#symbol), version, false, entry_##symbol}, \
      {#symbol #suffix, name_without_suffixes(#symbol), per_thread_version, true, entry_##symbol##suffix},
constexpr auto kHooks = std::to_array<HookInfo>({ELASTIC_HOOKS(ELASTIC_ONE, ELASTIC_BOTH)});
#undef ELASTIC_ONE
#undef ELASTIC_BOTH

struct Targets {
  std::atomic<void*> next{nullptr};
  std::atomic<void*> driver{nullptr};
};
constinit std::array<Targets, kHooks.size()> targets;

}  // namespace

std::span<const HookInfo> all_hooks() { return kHooks; }

const HookInfo* find_hook(const char* symbol) {
  for (const HookInfo& hook : kHooks) {
    if (std::strcmp(hook.symbol, symbol) == 0) return &hook;
  }
  return nullptr;
}

void* Interception::target() const {
  const auto index = static_cast<std::size_t>(hook_);
  // A shim that we called may find us again through dlsym; then the call goes straight to the driver.
  std::atomic<void*>& known = nested_ ? targets[index].driver : targets[index].next;
  void* target = known.load(std::memory_order_acquire);
  if (target != nullptr) return target;
  if (!nested_) target = driver::real_dlsym()(RTLD_NEXT, kHooks[index].symbol);
  // A program that has only looked for functions may still close the driver, and open another.
  const bool is_in_use = kHooks[index].name != "cuGetProcAddress" && driver::keep_loaded();
  // Always, and last: it clears the error that a miss above leaves for dlerror.
  void* own = driver::find_symbol(kHooks[index].symbol);
  if (target == nullptr) target = own;
  if (is_in_use) known.store(target, std::memory_order_release);
  return target;
}

void hand_on_to(const HookInfo& hook, void* function) {
  if (function != reinterpret_cast<void*>(hook.function)) targets[&hook - kHooks.data()].next = function;
}

void note_unhooked(std::string_view name) noexcept {
  const auto holds = [name](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if ((name.starts_with("cuGraphExec") && (holds("Set") || holds("Update"))) || name == "cuGraphNodeSetEnabled") {
    launch::Graphs::distrust_all();
  }
  if (may_queue_work(name)) launch::StreamLocks::never_close();
}

void warn_of(const std::exception& error) noexcept {
  try {
    log::warn_once("exception", concat("internal error, the program goes on without us: ", error.what()));
  } catch (const std::exception&) {
    // Memory is too short even to say so.
  }
}

}  // namespace elastic::interpose
