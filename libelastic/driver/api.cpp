#include "driver/api.h"

#include "driver/lookup.h"
#include "support/text.h"

namespace elastic::driver {

constinit Api detail::table;

Result<Api> find_api() {
  keep_loaded();
  Api found;
  const char* missing = nullptr;
#define ELASTIC_LOAD(name) \
  if (!find_entry(found.name, ELASTIC_SYMBOL(name))) missing = ELASTIC_SYMBOL(name);
  ELASTIC_DRIVER_FUNCTIONS(ELASTIC_LOAD)
#undef ELASTIC_LOAD
  if (missing == nullptr) return found;
  return Error{concat("the driver lacks ", missing, ": version 555 (CUDA 12.5) or later is needed")};
}

Result<> check(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) return {};
  const char* name = nullptr;
  if (api().cuGetErrorName(status, &name) != CUDA_SUCCESS) name = "unknown error";
  return Error{concat(action, ": ", name)};
}

bool ensure_event_in(CUcontext context, CUevent& event, unsigned flags) {
  if (event != nullptr) return true;
  const ContextScope scope(context);
  return scope && ensure_event(event, flags);
}

bool record_all_work(CUcontext current, CUevent& event) {
  return ensure_event(event) && api().cuCtxRecordEvent(current, event) == CUDA_SUCCESS;
}

bool order_after(CUstream stream, CUstream waiting, CUevent event) {
  return api().cuEventRecord(event, stream) == CUDA_SUCCESS &&
         api().cuStreamWaitEvent(waiting, event, 0) == CUDA_SUCCESS;
}

}  // namespace elastic::driver
