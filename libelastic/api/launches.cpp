#include "api/answer.h"
#include "api/kernels.h"

using namespace elastic;

// NOLINTNEXTLINE(readability-identifier-naming): the header's.
struct elastic_job {
  launch::Resizable launch;
};

namespace {

elastic_status check(const elastic_job* job) {
  if (job == nullptr) return api::fail(ELASTIC_INVALID_ARGUMENT, "the job is null");
  if (registry::Registry::is_alive(*job->launch.kernel().context)) return ELASTIC_OK;
  return api::fail(ELASTIC_UNAVAILABLE, "the job's context has ended");
}

}  // namespace

elastic_status elastic_launch(const elastic_launch_config* config, void** arguments, elastic_job** job) {
  if (job != nullptr) *job = nullptr;
  return api::serve([&](runtime::Runtime& runtime) {
    std::shared_ptr<registry::Kernel> kernel;
    if (const elastic_status status = api::find_kernel(runtime, config, kernel); status != ELASTIC_OK) return status;
    if (arguments == nullptr && config->blocks_parameter > 1)
      return api::fail(ELASTIC_INVALID_ARGUMENT, "the arguments are null");
    std::unique_ptr<elastic_job> made = job == nullptr ? nullptr : std::make_unique<elastic_job>();
    const auto wanted = api::wanted_by(*config, *kernel, arguments);
    const limits::TimeKeeper::Launch limited(runtime.time(),
                                             {wanted.call.stream, kernel.get(), wanted.call.shape.grid.size()});
    const launch::Outcome outcome = runtime.requests().launch(wanted, made ? &made->launch : nullptr);
    const elastic_status status = api::answer(outcome, *kernel);
    if (job != nullptr && status == ELASTIC_OK) *job = made.release();
    return status;
  });
}

elastic_status elastic_job_resize(elastic_job* job, const elastic_size* size) {
  return api::serve([&](runtime::Runtime& runtime) {
    if (size == nullptr) return api::fail(ELASTIC_INVALID_ARGUMENT, "the size is null");
    if (const elastic_status status = check(job); status != ELASTIC_OK) return status;
    const registry::Kernel& kernel = job->launch.kernel();
    if (const elastic_status status = api::check(*size, kernel.context->gpu); status != ELASTIC_OK) return status;
    return api::answer(job->launch.resize(api::size_of(*size), runtime.gate()), kernel);
  });
}

elastic_status elastic_job_is_done(elastic_job* job, int* is_done) {
  return api::serve([&](runtime::Runtime&) {
    if (is_done == nullptr) return api::fail(ELASTIC_INVALID_ARGUMENT, "is_done is null");
    if (const elastic_status status = check(job); status != ELASTIC_OK) return status;
    const CUresult status = job->launch.query();
    *is_done = status == CUDA_ERROR_NOT_READY ? 0 : 1;
    return *is_done == 0 ? ELASTIC_OK : api::answer(status, "running the launch");
  });
}

void elastic_job_destroy(elastic_job* job) { delete job; }
