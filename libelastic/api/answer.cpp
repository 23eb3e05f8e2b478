#include "api/answer.h"

#include <mutex>
#include <set>

#include "driver/api.h"
#include "driver/lookup.h"
#include "support/per_thread.h"

namespace elastic::api {
namespace {

struct LastError {
  std::string cause;
};

// The first release's. A struct that grows must still be taken at this size.
static_assert(sizeof(elastic_launch_config) == 88 && sizeof(elastic_kernel_info) == 64 &&
              sizeof(elastic_stream_info) == 48);

// A template's name can be pages long.
constexpr std::size_t kLongestName = 200;

elastic_status status_for(Reason reason) {
  switch (reason) {
    case Reason::no_ptx:
    case Reason::unreadable_code:
    case Reason::calls_driver:
    case Reason::no_registers:
    case Reason::needs_copied_constants:
    case Reason::unreadable_ptx: return ELASTIC_NO_PTX;
    case Reason::compiler_failed: return ELASTIC_NO_COMPILER;
    case Reason::load_failed: return ELASTIC_CUDA_ERROR;
    case Reason::not_ready:
    case Reason::shared_stream: return ELASTIC_BUSY;
    case Reason::exiting: return ELASTIC_UNAVAILABLE;
    case Reason::captured: return ELASTIC_CAPTURING;
    case Reason::launch_shape:
    case Reason::launch_arguments:
    case Reason::green_context: return ELASTIC_INVALID_ARGUMENT;
    case Reason::no_memory:
    case Reason::too_many_shares:
    case Reason::too_many_helpers:
    case Reason::too_large_to_resize: return ELASTIC_LIMIT;
    default: return ELASTIC_NOT_ELASTIC;
  }
}

std::string cause_of(Reason reason, const registry::Kernel& kernel) {
  if (reason == Reason::not_ready)
    return "it could not be loaded, as the GPU did not come to rest or a stream was capturing; prepare it earlier";
  if (reason == Reason::captured) return "its stream is capturing, and a graph cannot hold this launch";
  const registry::Forms* forms = kernel.forms();
  std::string cause(forms != nullptr && forms->all.empty() && forms->failure == reason ? explain(*forms)
                                                                                       : message_of(reason));
  if (status_for(reason) != ELASTIC_NO_PTX || reason == Reason::unreadable_ptx) return cause;
  return concat(cause, "; keep its PTX with nvcc -arch=sm_", kernel.context->gpu.architecture);
}

}  // namespace

elastic_status fail(elastic_status status, std::string_view cause) noexcept {
  try {
    PerThread<LastError>::get().cause = cause;
  } catch (const std::exception&) {
    return ELASTIC_INTERNAL_ERROR;
  }
  return status;
}

elastic_status answer(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) return ELASTIC_OK;
  return fail(ELASTIC_CUDA_ERROR, driver::check(status, action).error().message);
}

elastic_status answer(const launch::Outcome& outcome, const registry::Kernel& kernel) {
  if (outcome.status == CUDA_SUCCESS && outcome.reason == Reason::none) return ELASTIC_OK;
  const std::string name = printable(kernel.name().substr(0, kLongestName));
  if (outcome.status != CUDA_SUCCESS) return answer(outcome.status, name.c_str());
  return fail(status_for(outcome.reason), concat(name, ": ", printable(cause_of(outcome.reason, kernel))));
}

std::string explain(const registry::Forms& forms) {
  if (!forms.problem.empty()) return forms.problem;
  const bool is_by_verdict = forms.failure == Reason::none || forms.failure == forms.eligibility.against_slice;
  return is_by_verdict ? rewrite::explain(forms.eligibility) : std::string(message_of(forms.failure));
}

const char* lasting(std::string_view text) {
  static std::mutex mutex;
  static auto* const texts = new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return texts->emplace(text).first->c_str();
}

runtime::Runtime* usable_runtime() {
  runtime::Runtime* runtime = runtime::Runtime::existing();
  std::string_view cause;
  // Asking for the runtime before the driver is there would decide for good that there is none.
  if (runtime == nullptr && driver::find_symbol("cuInit") == nullptr) {
    cause = "the program has not loaded CUDA's driver yet";
  } else if (runtime == nullptr && (runtime = runtime::Runtime::get()) == nullptr) {
    cause = "the driver is older than 555, or this process is a forked child";
  } else if (runtime->is_off()) {
    cause = "the policy is off, by ELASTIC_POLICY or after a bad setting";
  }
  if (cause.empty()) return runtime;
  fail(ELASTIC_UNAVAILABLE, cause);
  return nullptr;
}

elastic_status fail_for_stream(CUstream stream) {
  CUcontext context = nullptr;
  if (driver::api().cuCtxGetCurrent(&context) != CUDA_SUCCESS || context == nullptr)
    return fail(ELASTIC_UNAVAILABLE, "this thread has no current CUDA context: call cudaSetDevice first");
  unsigned long long id = 0;
  const CUresult status = driver::api().cuStreamGetId(stream, &id);
  return answer(status == CUDA_SUCCESS ? CUDA_ERROR_INVALID_HANDLE : status, "looking up the stream");
}

}  // namespace elastic::api

const char* elastic_last_error() {
  const auto* error = elastic::PerThread<elastic::api::LastError>::existing();
  return error == nullptr ? "" : error->cause.c_str();
}

const char* elastic_status_message(elastic_status status) {
  switch (status) {
    case ELASTIC_OK: return "success";
    case ELASTIC_INVALID_ARGUMENT: return "an argument is not valid";
    case ELASTIC_UNAVAILABLE: return "the library cannot work here";
    case ELASTIC_NO_PTX: return "the kernel has no usable PTX";
    case ELASTIC_NOT_ELASTIC: return "the kernel cannot be resized with the same results";
    case ELASTIC_NO_COMPILER: return "the rewritten kernel could not be compiled";
    case ELASTIC_BUSY: return "the GPU or the stream is too busy for this now";
    case ELASTIC_CAPTURING: return "this cannot be done in a stream that is capturing";
    case ELASTIC_LIMIT: return "one of the library's limits is reached";
    case ELASTIC_NOT_INTERPOSED: return "the library does not see this program's launches";
    case ELASTIC_CUDA_ERROR: return "a call of CUDA's failed";
    case ELASTIC_INTERNAL_ERROR: return "the library failed";
  }
  return "an unknown status";
}
