// Devices and contexts.

#include <array>

#include "tests/support/fake_driver/control.h"
#include "tests/support/fake_driver/objects.h"

namespace fake {
namespace {

struct Primary {
  Context* context = nullptr;
  int references = 0;
};

// A plain array, because exit() destroys a thread's objects before the program's last calls.
constinit thread_local std::array<CUcontext, 64> stack{};
constinit thread_local std::size_t depth = 0;

Primary& primary_of(CUdevice device) {
  require(device >= 0 && device < kDevices, CUDA_ERROR_INVALID_DEVICE);
  return forever<std::array<Primary, kDevices>>()[device];
}

Context& create_context(CUdevice device) {
  static std::uint64_t last_id = 0;
  Context& context = all<Context>().add();
  context.id = ++last_id;
  context.device = device;
  return context;
}

void destroy_context(Context& context) {
  context.engine.run_until(*mark_context(context));
  const auto is_its = [&](const auto& object) { return object.context == &context; };
  for (Module* module : all<Module>().where(is_its)) unload_module(*module);
  all<Stream>().remove_if(is_its);
  all<Event>().remove_if(is_its);
  all<Context>().remove(context.handle);
}

void reset(Primary& primary) {
  if (primary.context != nullptr) destroy_context(*std::exchange(primary.context, nullptr));
}

Context& named_or_current(CUcontext handle) {
  return handle == nullptr ? current_context() : all<Context>().at(handle);
}

int attribute_of(int attribute) {
  // Headers before CUDA 12.3 lack its name.
  constexpr int kMpsEnabled = 133;
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return 9;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return 0;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return kSms;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return 65536;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return kMostSharedBytes + 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return kMostSharedBytes;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return 1024;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 1 << 24;
    case kMpsEnabled: return setting("FAKE_CUDA_MPS", 0);
    default: throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

}  // namespace

CUgreenCtx current_green_context() {
  const GreenContext* green =
      depth == 0 ? nullptr : all<GreenContext>().find(reinterpret_cast<CUgreenCtx>(stack[depth - 1]));
  return green == nullptr ? nullptr : green->handle;
}

Context& retain_primary(CUdevice device) {
  Primary& primary = primary_of(device);
  if (primary.context == nullptr) primary.context = &create_context(device);
  ++primary.references;
  return *primary.context;
}

void release_primary(CUdevice device) {
  Primary& primary = primary_of(device);
  require(primary.references > 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--primary.references == 0) reset(primary);
}

Context& current_context() {
  require(depth != 0, CUDA_ERROR_INVALID_CONTEXT);
  if (CUgreenCtx green = current_green_context()) return *all<GreenContext>().at(green).primary;
  Context* context = all<Context>().find(stack[depth - 1]);
  require(context != nullptr, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *context;
}

void expect_idle(const Context& context, const char* action) {
  if (!context.engine.is_idle()) record_violation(std::string(action) + " while work is running");
}

void follow_host_clock() {
  static const bool kFollows = setting("FAKE_CUDA_REAL_TIME", 0) != 0;
  if (!kFollows) return;
  const auto now = std::chrono::steady_clock::now();
  for (Context* context : all<Context>().where([](const Context&) { return true; }))
    context->engine.pass(now - std::exchange(context->seen_at, now).value_or(now));
}

FAKE_CALL(cuDeviceGet, 2000, (CUdevice * device, int ordinal), (device, ordinal)) {
  primary_of(ordinal);
  *device = ordinal;
}

FAKE_CALL(cuDeviceGetAttribute, 2000, (int* value, CUdevice_attribute attribute, CUdevice device),
          (value, attribute, device)) {
  primary_of(device);
  *value = attribute_of(attribute);
}

#undef cuDeviceGetUuid
FAKE_CALL(cuDeviceGetUuid, 9020, (CUuuid * uuid, CUdevice device), (uuid, device)) {
  primary_of(device);
  for (int i = 0; i < 16; ++i) uuid->bytes[i] = static_cast<char>(0xF0 + i - device);
}

FAKE_CALL(cuDeviceGetUuid_v2, 11040, (CUuuid * uuid, CUdevice device), (uuid, device)) {
  body_cuDeviceGetUuid(uuid, device);
  if (const int instance = setting("FAKE_CUDA_MIG", 0)) uuid->bytes[0] = static_cast<char>(instance);
}

FAKE_CALL(cuDeviceGetCount, 2000, (int* count), (count)) { *count = kDevices; }

FAKE_CALL(cuDeviceGetName, 2000, (char* name, int size, CUdevice device), (name, size, device)) {
  primary_of(device);
  name[std::string_view("Fake GPU").copy(name, size - 1)] = '\0';
}

FAKE_CALL(cuDevicePrimaryCtxRetain, 7000, (CUcontext * handle, CUdevice device), (handle, device)) {
  *handle = retain_primary(device).handle;
}

FAKE_CALL(cuDevicePrimaryCtxRelease_v2, 11000, (CUdevice device), (device)) { release_primary(device); }

FAKE_CALL(cuDevicePrimaryCtxReset_v2, 11000, (CUdevice device), (device)) {
  const auto is_its = [device](const GreenContext& green) { return green.primary->device == device; };
  require(all<GreenContext>().where(is_its).empty(), CUDA_ERROR_NOT_PERMITTED);
  reset(primary_of(device));
}

FAKE_CALL(cuDevicePrimaryCtxGetState, 7000, (CUdevice device, unsigned* flags, int* active), (device, flags, active)) {
  *flags = 0;
  *active = primary_of(device).context != nullptr ? 1 : 0;
}

FAKE_CALL(cuCtxCreate_v2, 3020, (CUcontext * handle, unsigned flags, CUdevice device), (handle, flags, device)) {
  primary_of(device);
  require(flags == 0);
  stack.at(depth++) = *handle = create_context(device).handle;
}

FAKE_CALL(cuCtxDestroy_v2, 4000, (CUcontext handle), (handle)) {
  destroy_context(all<Context>().at(handle));
  if (depth != 0 && stack[depth - 1] == handle) --depth;
}

FAKE_CALL(cuCtxPushCurrent_v2, 4000, (CUcontext handle), (handle)) {
  const bool is_green = all<GreenContext>().find(reinterpret_cast<CUgreenCtx>(handle)) != nullptr;
  stack.at(depth++) = is_green ? handle : all<Context>().at(handle).handle;
}

FAKE_CALL(cuCtxPopCurrent_v2, 4000, (CUcontext * handle), (handle)) {
  require(depth != 0, CUDA_ERROR_INVALID_CONTEXT);
  --depth;
  if (handle != nullptr) *handle = stack[depth];
}

FAKE_CALL(cuCtxSetCurrent, 4000, (CUcontext handle), (handle)) {
  if (depth != 0) --depth;
  if (handle != nullptr) body_cuCtxPushCurrent_v2(handle);
}

FAKE_CALL(cuCtxGetCurrent, 4000, (CUcontext * handle), (handle)) { *handle = depth == 0 ? nullptr : stack[depth - 1]; }

FAKE_CALL(cuCtxGetDevice, 2000, (CUdevice * device), (device)) { *device = current_context().device; }

FAKE_CALL(cuCtxGetId, 12000, (CUcontext handle, unsigned long long* id), (handle, id)) {
  *id = named_or_current(handle).id;
}

FAKE_CALL(cuCtxGetLimit, 3010, (std::size_t * value, CUlimit limit), (value, limit)) {
  current_context();
  require(limit == CU_LIMIT_STACK_SIZE, CUDA_ERROR_UNSUPPORTED_LIMIT);
  *value = 1024;
}

FAKE_CALL(cuCtxGetStreamPriorityRange, 5050, (int* least, int* greatest), (least, greatest)) {
  current_context();
  *least = 0;
  *greatest = -5;
}

FAKE_CALL(cuCtxSynchronize, 2000, (), ()) {
  Context& context = current_context();
  forbid_while_any_captures(context);
  context.engine.run_until(*mark_context(context));
}

FAKE_CALL(fakePassTime, 0, (unsigned microseconds), (microseconds)) {
  current_context().engine.pass(Time(microseconds));
}

}  // namespace fake
