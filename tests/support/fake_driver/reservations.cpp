// Arrays and virtual memory, which are only names here.

#include "tests/support/fake_driver/entry.h"
#include "tests/support/fake_driver/objects.h"

namespace fake {
namespace {

std::map<CUdeviceptr, CUmemGenericAllocationHandle>& mappings() {
  return forever<std::map<CUdeviceptr, CUmemGenericAllocationHandle>>();
}

}  // namespace

CUdeviceptr reserve(std::size_t bytes) {
  static CUdeviceptr next = 1ULL << 50;
  return std::exchange(next, next + std::max<std::size_t>(bytes, 1ULL << 36));
}

FAKE_CALL(cuArrayCreate_v2, 3020, (CUdeviceptr * array), (array)) { *array = reserve(1); }
FAKE_CALL(cuArray3DCreate_v2, 3020, (CUdeviceptr * array), (array)) { *array = reserve(1); }
FAKE_CALL(cuMipmappedArrayCreate, 5000, (CUdeviceptr * array), (array)) { *array = reserve(1); }
FAKE_CALL(cuArrayDestroy, 2000, (CUarray array), (array)) { require(array != nullptr); }
FAKE_CALL(cuMipmappedArrayDestroy, 5000, (CUmipmappedArray array), (array)) { require(array != nullptr); }

FAKE_CALL(cuMemAddressReserve, 10020, (CUdeviceptr * address, std::size_t bytes), (address, bytes)) {
  *address = reserve(bytes);
}

FAKE_CALL(cuMemCreate, 10020, (CUmemGenericAllocationHandle * handle), (handle)) { *handle = reserve(1); }
FAKE_CALL(cuMemRelease, 10020, (CUmemGenericAllocationHandle handle), (handle)) { require(handle != 0); }

FAKE_CALL(cuMemMap, 10020,
          (CUdeviceptr address, std::size_t bytes, std::size_t offset, CUmemGenericAllocationHandle handle),
          (address, bytes, offset, handle)) {
  require(bytes != 0 && offset == 0 && mappings().emplace(address, handle).second);
}

FAKE_CALL(cuMemUnmap, 10020, (CUdeviceptr address, std::size_t bytes), (address, bytes)) {
  require(mappings().contains(address));
  mappings().erase(mappings().find(address), mappings().lower_bound(address + bytes));
}

FAKE_CALL(cuMemRetainAllocationHandle, 11000, (CUmemGenericAllocationHandle * handle, CUdeviceptr address),
          (handle, address)) {
  require(mappings().upper_bound(address) != mappings().begin());
  *handle = std::prev(mappings().upper_bound(address))->second;
}

}  // namespace fake
