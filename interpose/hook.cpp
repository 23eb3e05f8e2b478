#include "interpose/hook.h"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstring>

#include "driver/lookup.h"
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

#define ELASTIC_ONE(symbol, name, version) {#symbol, name, version, false, entry_##symbol},
#define ELASTIC_BOTH(symbol, suffix, name, version, per_thread_version) \
  {#symbol, name, version, false, entry_##symbol},                      \
      {#symbol #suffix, name, per_thread_version, true, entry_##symbol##suffix},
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
  // Always, and last: it pins the driver, and clears the error that a miss above leaves for dlerror.
  void* own = driver::find_symbol(kHooks[index].symbol);
  if (target == nullptr) target = own;
  known.store(target, std::memory_order_release);
  return target;
}

void warn_of(const std::exception& error) noexcept {
  try {
    log::warn_once("exception", concat("internal error, the program goes on without us: ", error.what()));
  } catch (const std::exception&) {
    // Memory is too short even to say so.
  }
}

}  // namespace elastic::interpose
