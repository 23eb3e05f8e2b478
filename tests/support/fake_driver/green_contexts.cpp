// Green contexts: ranges of a device's SMs, in its primary context.

#include <bit>
#include <cstring>
#include <span>

#include "tests/support/fake_driver/objects.h"

namespace fake {
namespace {

CUdevResource resource_of(SmRange range) {
  CUdevResource resource{.type = CU_DEV_RESOURCE_TYPE_SM};
  resource.sm.smCount = range.count;
  std::memcpy(resource._internal_padding, &range, sizeof range);
  return resource;
}

SmRange range_of(const CUdevResource& resource) {
  SmRange range;
  std::memcpy(&range, resource._internal_padding, sizeof range);
  return range;
}

}  // namespace

FAKE_CALL(cuDeviceGetDevResource, 12040, (CUdevice device, CUdevResource* resource), (device, resource)) {
  require(device < kDevices);
  *resource = resource_of({0, kSms});
}

FAKE_CALL(cuDevSmResourceSplitByCount, 12040,
          (CUdevResource * groups, unsigned* count, const CUdevResource* whole, CUdevResource* rest, unsigned flags,
           unsigned size),
          (groups, count, whole, rest, flags, size)) {
  if (flags == 0) size = (size + 7) / 8 * 8;
  *count = std::min(*count, whole->sm.smCount / size);
  for (unsigned group = 0; group < *count; ++group) groups[group] = resource_of({group * size, size});
  *rest = resource_of({*count * size, whole->sm.smCount - *count * size});
}

// The description is the range itself, so the groups must be next to each other.
FAKE_CALL(cuDevResourceGenerateDesc, 12040, (CUdevResourceDesc * description, CUdevResource* groups, unsigned count),
          (description, groups, count)) {
  require(count > 0);
  SmRange all{range_of(*groups).first, 0};
  for (const CUdevResource& group : std::span(groups, count)) {
    require(range_of(group).first == all.first + all.count);
    all.count += group.sm.smCount;
  }
  *description = std::bit_cast<CUdevResourceDesc>(all);
}

FAKE_CALL(cuGreenCtxCreate, 12040, (CUgreenCtx * handle, CUdevResourceDesc description, CUdevice device),
          (handle, description, device)) {
  Context& primary = retain_primary(device);
  expect_idle(primary, "creating a green context");
  GreenContext& green = all<GreenContext>().add();
  green.primary = &primary;
  green.sms = std::bit_cast<SmRange>(description);
  *handle = green.handle;
}

FAKE_CALL(cuGreenCtxDestroy, 12040, (CUgreenCtx handle), (handle)) {
  const CUdevice device = all<GreenContext>().at(handle).primary->device;
  if (!all<Stream>().where([handle](const Stream& stream) { return stream.green == handle; }).empty())
    record_violation("a green context was destroyed before its streams");
  all<GreenContext>().remove(handle);
  release_primary(device);
}

FAKE_CALL(cuCtxFromGreenCtx, 12040, (CUcontext * context, CUgreenCtx handle), (context, handle)) {
  *context = reinterpret_cast<CUcontext>(all<GreenContext>().at(handle).handle);
}

FAKE_CALL(cuGreenCtxStreamCreate, 12050, (CUstream * handle, CUgreenCtx green, unsigned flags),
          (handle, green, flags)) {
  require(flags == CU_STREAM_NON_BLOCKING);
  Stream& stream = create_stream(*all<GreenContext>().at(green).primary, "green", false);
  stream.green = green;
  *handle = stream.handle;
}

}  // namespace fake
