#include "commands/doctor/driver_calls.h"

#include <dlfcn.h>

#include <stdexcept>

#include "driver/lookup.h"
#include "support/text.h"

namespace elastic::cli {

Result<DriverCalls> DriverCalls::load() {
  void* library = ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return Error{::dlerror()};
  DriverCalls calls;
  const char* missing = nullptr;
  const auto find = [&]<class Function>(Function& entry, const char* symbol) {
    entry = reinterpret_cast<Function>(::dlsym(library, symbol));
    if (entry == nullptr) missing = symbol;
  };
#define ELASTIC_FIND(name) find(calls.name, ELASTIC_SYMBOL(name));
  ELASTIC_PROGRAM_CALLS(ELASTIC_FIND)
#undef ELASTIC_FIND
  if (missing != nullptr) return Error{concat("libcuda.so.1 lacks ", missing)};
  return calls;
}

void DriverCalls::check(CUresult status, const char* action) const {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const bool has_name = this->cuGetErrorName(status, &name) == CUDA_SUCCESS;
  throw std::runtime_error(concat(action, ": ", has_name ? name : concat("error ", static_cast<int>(status))));
}

unsigned DriverCalls::attribute_of(CUdevice device, CUdevice_attribute attribute) const {
  int value = 0;
  check(this->cuDeviceGetAttribute(&value, attribute, device), "reading a GPU's attributes");
  return static_cast<unsigned>(value);
}

}  // namespace elastic::cli
