// NVTX's ranges and stream names. Its headers are not part of every toolkit, so what we need of its ABI is restated.

#include "interpose/nvtx.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

#include "driver/lookup.h"
#include "interpose/hook.h"
#include "registry/ranges.h"
#include "support/settings.h"

namespace elastic::interpose {
namespace {

using registry::Ranges;
using runtime::Runtime;

constexpr std::size_t kLongestName = 200;
constexpr std::size_t kMostKept = 10'000;

using Function = void (*)();

struct Callbacks {
  std::size_t struct_size;
  int (*get_table)(int module, Function*** table, unsigned* last);
};

struct Attributes {
  std::uint16_t version;
  std::uint16_t size;
  std::uint32_t category;
  std::int32_t color_type;
  std::uint32_t color;
  std::int32_t payload_type;
  std::int32_t reserved;
  std::uint64_t payload;
  std::int32_t message_type;
  const void* message;
};

std::string name_in(const char* text) {
  return text == nullptr ? "" : std::string(text, ::strnlen(text, kLongestName));
}

std::string name_in(const wchar_t* text) {
  std::string name;
  for (; text != nullptr && *text != 0 && name.size() < kLongestName; ++text)
    name += *text < 128 ? static_cast<char>(*text) : '?';
  return name;
}

std::string name_in(const Attributes* attributes) {
  enum : std::uint8_t { kNarrow = 1, kWide, kRegistered };
  if (attributes == nullptr || attributes->size < sizeof(Attributes)) return "";
  if (attributes->message_type == kWide) return name_in(static_cast<const wchar_t*>(attributes->message));
  const bool is_text = attributes->message_type == kNarrow || attributes->message_type == kRegistered;
  return is_text ? name_in(static_cast<const char*>(attributes->message)) : "";
}

/// What outlives a call. It is never destroyed.
struct Kept {
  std::mutex mutex;
  std::set<std::string> texts;  ///< A domain's or a registered string's handle is its text.
  std::unordered_map<std::uint64_t, Ranges::Open> started;
};

constinit std::atomic<Kept*> current_kept{nullptr};
constinit std::atomic<std::uint64_t> last_range_id{0};

Kept& kept() {
  Kept* existing = current_kept.load();
  if (existing != nullptr) return *existing;
  auto made = std::make_unique<Kept>();
  return current_kept.compare_exchange_strong(existing, made.get()) ? *made.release() : *existing;
}

/// A forked child may find the lock held, so it starts afresh. Its parent's handles stay valid.
void keep_anew_in_children() {
  static constinit std::atomic<bool> is_arranged{false};
  if (!is_arranged.exchange(true)) pthread_atfork(nullptr, nullptr, [] { current_kept = nullptr; });
}

template <class Result, class Work>
Result guarded(Result otherwise, const Work& work) noexcept {
  const driver::Inside inside;
  try {
    return work();
  } catch (const std::exception& error) {
    warn_of(error);
    return otherwise;
  }
}

void note(const Ranges::Open& range) {
  if (Runtime* runtime = Runtime::existing(); runtime != nullptr && !range.name.empty()) {
    static constinit thread_local std::uint64_t thread = 0;
    if (thread == 0) thread = static_cast<std::uint64_t>(::syscall(SYS_gettid));
    runtime->registry().journal().note_range(thread, range.name, range.start);
  }
}

template <class Name>
int push_in(const void* domain, const Name* name) {
  return guarded(-1, [&] { return Ranges::current().push(domain, name_in(name)); });
}

int pop_in(const void* domain) {
  return guarded(-1, [&] {
    Ranges::Open range;
    const int depth = Ranges::current().pop(domain, range);
    note(range);
    return depth;
  });
}

template <class Name>
std::uint64_t start_in(const void* domain, const Name* name) {
  const std::uint64_t id = ++last_range_id;
  // It has no report.
  if (Runtime::is_forked()) return id;
  return guarded(id, [&] {
    const std::lock_guard lock(kept().mutex);
    if (kept().started.size() < kMostKept) kept().started[id] = {domain, name_in(name), registry::Clock::now()};
    return id;
  });
}

void end_in(const void* /*domain*/, std::uint64_t id) {
  guarded(false, [&] {
    std::unique_lock lock(kept().mutex);
    const auto range = kept().started.extract(id);
    lock.unlock();
    if (range) note(range.mapped());
    return true;
  });
}

template <class Character>
const char* keep_in(const void* /*domain*/, const Character* text) {
  return guarded("", [&] {
    const std::lock_guard lock(kept().mutex);
    std::string name = name_in(text);
    return kept().texts.size() < kMostKept || kept().texts.contains(name)
               ? kept().texts.insert(std::move(name)).first->c_str()
               : "";
  });
}

template <class Character>
void name_stream(CUstream handle, const Character* name) {
  if (driver::is_inside() || driver::find_symbol("cuInit") == nullptr) return;
  guarded(false, [&] {
    Runtime* runtime = Runtime::get();
    if (runtime == nullptr) return false;
    const registry::Stream* stream =
        runtime->registry().look_up(handle == nullptr ? CU_STREAM_LEGACY : handle, nullptr).stream;
    if (stream != nullptr) runtime->registry().journal().name_stream(*stream, name_in(name));
    return true;
  });
}

/// The form of a function that takes no domain.
template <auto kInDomain>
struct Plain;

template <class Result, class... Parameters, Result (*kInDomain)(const void*, Parameters...)>
struct Plain<kInDomain> {
  static Result call(Parameters... arguments) { return kInDomain(nullptr, arguments...); }
};

void attach(const Callbacks& callbacks) {
  enum Module : std::uint8_t { kCore = 1, kDriver = 2, kRuntime = 4, kDomains = 5 };
  const auto set = [&](Module module, unsigned id, auto* function) {
    Function** table = nullptr;
    unsigned last = 0;
    if (callbacks.get_table(module, &table, &last) != 0 && id <= last && table[id] != nullptr)
      *table[id] = reinterpret_cast<Function>(function);
  };
  set(kCore, 4, Plain<start_in<Attributes>>::call);
  set(kCore, 5, Plain<start_in<char>>::call);
  set(kCore, 6, Plain<start_in<wchar_t>>::call);
  set(kCore, 7, Plain<end_in>::call);
  set(kCore, 8, Plain<push_in<Attributes>>::call);
  set(kCore, 9, Plain<push_in<char>>::call);
  set(kCore, 10, Plain<push_in<wchar_t>>::call);
  set(kCore, 11, Plain<pop_in>::call);
  set(kDomains, 2, start_in<Attributes>);
  set(kDomains, 3, end_in);
  set(kDomains, 4, push_in<Attributes>);
  set(kDomains, 5, pop_in);
  set(kDomains, 10, keep_in<char>);
  set(kDomains, 11, keep_in<wchar_t>);
  set(kDomains, 12, Plain<keep_in<char>>::call);
  set(kDomains, 13, Plain<keep_in<wchar_t>>::call);
  set(kDriver, 5, name_stream<char>);
  set(kDriver, 6, name_stream<wchar_t>);
  set(kRuntime, 3, name_stream<char>);
  set(kRuntime, 4, name_stream<wchar_t>);
}

}  // namespace

void offer_to_nvtx() {
  const auto is_set = [](const char* variable) {
    const char* value = ::secure_getenv(variable);
    return value != nullptr && *value != '\0';
  };
  Dl_info own{};
  if ((!is_set("ELASTIC_REPORT") && !is_set(kConfigVariable)) ||
      dladdr(reinterpret_cast<void*>(offer_to_nvtx), &own) == 0)
    return;
  // A library that is opened late may be among threads that read the environment.
  if (!guarded(false, [] { return find_loading().is_interposed; })) return;
  // A shell has a setenv of its own, which is not ready yet.
  const auto set_variable =
      reinterpret_cast<int (*)(const char*, const char*, int)>(driver::real_dlsym()(RTLD_NEXT, "setenv"));
  if (set_variable != nullptr) set_variable("NVTX_INJECTION64_PATH", own.dli_fname, 0);
}

}  // namespace elastic::interpose

// NOLINTNEXTLINE(readability-identifier-naming): NVTX's.
extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    const void* (*export_table)(std::uint32_t)) {
  constexpr std::uint32_t kCallbacks = 1;
  const auto* callbacks = static_cast<const elastic::interpose::Callbacks*>(export_table(kCallbacks));
  if (callbacks == nullptr) return 0;
  elastic::interpose::keep_anew_in_children();
  elastic::interpose::attach(*callbacks);
  return 1;
}
