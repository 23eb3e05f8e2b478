// The calls that take device memory at once, give it back, or say how much there is.

#include "interpose/memory.h"

#include <bit>

#include "driver/lookup.h"
#include "limits/array_bytes.h"

namespace elastic::interpose {
namespace {

using By = limits::Allocations::By;
using runtime::Runtime;

bool is_driver_initialised() {
  const auto get_context = reinterpret_cast<decltype(&cuCtxGetCurrent)>(driver::find_symbol("cuCtxGetCurrent"));
  CUcontext context = nullptr;
  return get_context != nullptr && get_context(&context) == CUDA_SUCCESS;
}

/// Of that device, or else of the current context, with which it then ends.
template <class Name, class... Rest>
CUresult allocate(Hook hook, By kind, std::uint64_t bytes, std::optional<CUdevice> device, Name* name, Rest... rest) {
  const Interception next(hook);
  limits::MemoryKeeper* keeper = memory_keeper(next);
  if (keeper == nullptr) return next(name, rest...);
  return or_out_of_memory([&] {
    const auto context = device ? nullptr : Runtime::existing()->registry().current_context();
    limits::Account* account = device || context ? keeper->account_of(device ? *device : context->gpu.device) : nullptr;
    if (account == nullptr) return next(name, rest...);
    auto charge = std::make_shared<limits::Charge>(*account);
    CUresult status = keeper->with_room(
        [&] { return charge->raise_to(limits::in_pages(bytes)) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY; });
    if (status == CUDA_SUCCESS) status = next(name, rest...);
    if (status != CUDA_SUCCESS) return status;
    charge->set(limits::in_pages(bytes));
    keeper->allocations().add(kind, std::bit_cast<std::uint64_t>(*name), {std::move(charge), context});
    return status;
  });
}

template <class Name>
CUresult release(Hook hook, By kind, Name name) {
  const Interception next(hook);
  limits::MemoryKeeper* keeper = memory_keeper(next);
  if (keeper == nullptr) return next(name);
  const auto number = std::bit_cast<std::uint64_t>(name);
  if (kind == By::address) keeper->pools().note_free(number);
  const CUresult status = keeper->allocations().remove(kind, number, number, [&] { return next(name); });
  if (kind == By::address) keeper->pools().refresh();
  return status;
}

std::uint64_t bytes_of(const CUDA_ARRAY3D_DESCRIPTOR* array, unsigned levels = 1) {
  return array == nullptr ? 0 : limits::bytes_of(*array, levels);
}

}  // namespace

limits::MemoryKeeper* memory_keeper(const Interception& next) {
  // Programs allocate before they load anything, which otherwise makes the runtime.
  if (next.existing_runtime() == nullptr && may_keep_accounts() && is_driver_initialised())
    next.with_runtime([](Runtime&) {});
  return next.existing_runtime() == nullptr ? nullptr : next.existing_runtime()->memory();
}

ELASTIC_HOOK(cuMemGetInfo_v2, (std::size_t * free_bytes, std::size_t* total_bytes)) {
  const Interception next(Hook::for_cuMemGetInfo_v2);
  const CUresult status = next(free_bytes, total_bytes);
  if (status != CUDA_SUCCESS) return status;
  next.with_runtime([&](Runtime& runtime) {
    if (!runtime.options().schedules_all() && runtime.memory() == nullptr) return;
    const auto context = runtime.registry().current_context();
    if (!context) return;
    if (free_bytes != nullptr && runtime.options().schedules_all())
      *free_bytes = context->spare_memory.set_aside_from(*free_bytes);
    limits::Account* account =
        runtime.memory() == nullptr ? nullptr : runtime.memory()->account_of(context->gpu.device);
    if (account == nullptr) return;
    runtime.memory()->pools().refresh();
    if (free_bytes != nullptr) *free_bytes = std::min(*free_bytes, account->bytes_left());
    if (total_bytes != nullptr) *total_bytes = std::min(*total_bytes, account->limit_bytes());
  });
  return status;
}

ELASTIC_HOOK(cuDeviceTotalMem_v2, (std::size_t * bytes, CUdevice device)) {
  const Interception next(Hook::for_cuDeviceTotalMem_v2);
  const CUresult status = next(bytes, device);
  limits::MemoryKeeper* keeper = status == CUDA_SUCCESS ? memory_keeper(next) : nullptr;
  if (keeper == nullptr) return status;
  return or_out_of_memory([&] {
    if (const limits::Account* account = keeper->account_of(device)) *bytes = std::min(*bytes, account->limit_bytes());
    return status;
  });
}

ELASTIC_HOOK(cuMemAlloc_v2, (CUdeviceptr * address, std::size_t bytes)) {
  return allocate(Hook::for_cuMemAlloc_v2, By::address, bytes, {}, address, bytes);
}

ELASTIC_HOOK(cuMemAllocPitch_v2,
             (CUdeviceptr * address, std::size_t* pitch, std::size_t row_bytes, std::size_t rows, unsigned element)) {
  return allocate(Hook::for_cuMemAllocPitch_v2, By::address, limits::pitched_bytes(row_bytes, rows), {}, address, pitch,
                  row_bytes, rows, element);
}

ELASTIC_HOOK(cuMemAllocManaged, (CUdeviceptr * address, std::size_t bytes, unsigned flags)) {
  return allocate(Hook::for_cuMemAllocManaged, By::address, bytes, {}, address, bytes, flags);
}

ELASTIC_HOOK(cuMemFree_v2, (CUdeviceptr address)) { return release(Hook::for_cuMemFree_v2, By::address, address); }

ELASTIC_HOOK(cuArrayCreate_v2, (CUarray * array, const CUDA_ARRAY_DESCRIPTOR* given)) {
  const std::uint64_t bytes =
      given == nullptr ? 0 : limits::bytes_of({given->Width, given->Height, 0, given->Format, given->NumChannels}, 1);
  return allocate(Hook::for_cuArrayCreate_v2, By::array, bytes, {}, array, given);
}

ELASTIC_HOOK(cuArray3DCreate_v2, (CUarray * array, const CUDA_ARRAY3D_DESCRIPTOR* given)) {
  return allocate(Hook::for_cuArray3DCreate_v2, By::array, bytes_of(given), {}, array, given);
}

ELASTIC_HOOK(cuArrayDestroy, (CUarray array)) { return release(Hook::for_cuArrayDestroy, By::array, array); }

ELASTIC_HOOK(cuMipmappedArrayCreate,
             (CUmipmappedArray * array, const CUDA_ARRAY3D_DESCRIPTOR* given, unsigned levels)) {
  return allocate(Hook::for_cuMipmappedArrayCreate, By::array, bytes_of(given, levels), {}, array, given, levels);
}

ELASTIC_HOOK(cuMipmappedArrayDestroy, (CUmipmappedArray array)) {
  return release(Hook::for_cuMipmappedArrayDestroy, By::array, array);
}

ELASTIC_HOOK(cuMemCreate, (CUmemGenericAllocationHandle * handle, std::size_t bytes, const CUmemAllocationProp* given,
                           unsigned long long flags)) {
  if (given == nullptr || given->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    return Interception(Hook::for_cuMemCreate)(handle, bytes, given, flags);
  return allocate(Hook::for_cuMemCreate, By::handle, bytes, given->location.id, handle, bytes, given, flags);
}

ELASTIC_HOOK(cuMemRelease, (CUmemGenericAllocationHandle handle)) {
  return release(Hook::for_cuMemRelease, By::handle, handle);
}

ELASTIC_HOOK(cuMemRetainAllocationHandle, (CUmemGenericAllocationHandle * handle, void* address)) {
  const auto note = [&](limits::MemoryKeeper& keeper) {
    keeper.allocations().retain(reinterpret_cast<CUdeviceptr>(address), *handle);
  };
  return follow_memory(Hook::for_cuMemRetainAllocationHandle, note, handle, address);
}

ELASTIC_HOOK(cuMemMap, (CUdeviceptr address, std::size_t bytes, std::size_t offset, CUmemGenericAllocationHandle handle,
                        unsigned long long flags)) {
  const auto note = [&](limits::MemoryKeeper& keeper) { keeper.allocations().map(address, handle); };
  return follow_memory(Hook::for_cuMemMap, note, address, bytes, offset, handle, flags);
}

ELASTIC_HOOK(cuMemUnmap, (CUdeviceptr address, std::size_t bytes)) {
  const Interception next(Hook::for_cuMemUnmap);
  limits::MemoryKeeper* keeper = memory_keeper(next);
  if (keeper == nullptr) return next(address, bytes);
  return keeper->allocations().remove(By::mapping, address, address + bytes - 1, [&] { return next(address, bytes); });
}

}  // namespace elastic::interpose
