#include "interpose/hook.h"

namespace elastic::interpose {
namespace {

/// These are inlined, so that the return address is the hook's.
template <class... Arguments>
[[gnu::always_inline]] inline CUresult dispatch(Hook hook, launch::Call call, Arguments... arguments) {
  const Interception next(hook);
  call.caller = __builtin_return_address(0);
  call.stream = next.named(call.stream);
  const auto route = [&](runtime::Runtime& runtime, launch::Native native) {
    return runtime.dispatcher().launch(call, native);
  };
  return next.launch({call.stream, call.function, call.shape.grid.size(), call.caller}, route, arguments...);
}

[[gnu::always_inline]] inline CUresult dispatch_configured(Hook hook, const CUlaunchConfig* config, CUfunction function,
                                                           void** parameters, void** extra) {
  if (config == nullptr || (config->attrs == nullptr && config->numAttrs != 0)) {
    return Interception(hook)(config, function, parameters, extra);
  }
  const launch::Call call{function,
                          {{config->gridDimX, config->gridDimY, config->gridDimZ},
                           {config->blockDimX, config->blockDimY, config->blockDimZ},
                           config->sharedMemBytes},
                          config->hStream,
                          parameters,
                          extra,
                          {config->attrs, config->numAttrs}};
  return dispatch(hook, call, config, function, parameters, extra);
}

}  // namespace

#define ELASTIC_SHAPE_PARAMETERS                                                                           \
  unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, \
      unsigned shared
#define ELASTIC_SHAPE_ARGUMENTS grid_x, grid_y, grid_z, block_x, block_y, block_z, shared
#define ELASTIC_SHAPE \
  registry::Shape { {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared }

#define ELASTIC_LAUNCH_HOOKS(plain, configured, cooperative_launch)                                                   \
  ELASTIC_HOOK(plain,                                                                                                 \
               (CUfunction function, ELASTIC_SHAPE_PARAMETERS, CUstream stream, void** parameters, void** extra)) {   \
    return dispatch(Hook::for_##plain, {function, ELASTIC_SHAPE, stream, parameters, extra}, function,                \
                    ELASTIC_SHAPE_ARGUMENTS, stream, parameters, extra);                                              \
  }                                                                                                                   \
  ELASTIC_HOOK(configured, (const CUlaunchConfig* config, CUfunction function, void** parameters, void** extra)) {    \
    return dispatch_configured(Hook::for_##configured, config, function, parameters, extra);                          \
  }                                                                                                                   \
  ELASTIC_HOOK(cooperative_launch,                                                                                    \
               (CUfunction function, ELASTIC_SHAPE_PARAMETERS, CUstream stream, void** parameters)) {                 \
    return dispatch(Hook::for_##cooperative_launch, {function, ELASTIC_SHAPE, stream, parameters, nullptr, {}, true}, \
                    function, ELASTIC_SHAPE_ARGUMENTS, stream, parameters);                                           \
  }

ELASTIC_LAUNCH_HOOKS(cuLaunchKernel, cuLaunchKernelEx, cuLaunchCooperativeKernel)
ELASTIC_LAUNCH_HOOKS(cuLaunchKernel_ptsz, cuLaunchKernelEx_ptsz, cuLaunchCooperativeKernel_ptsz)

}  // namespace elastic::interpose
