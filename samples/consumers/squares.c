/* Squares a million numbers on a quarter of the GPU, with the driver's API and elastic.h. */
#include <cuda.h>
#include <dlfcn.h>
#include <elastic/elastic.h>
#include <stdio.h>
#include <stdlib.h>

enum { kBlocks = 4096, kThreads = 256, kCount = kBlocks * kThreads, kBytes = kCount * sizeof(unsigned), kNoGpu = 77 };

static const char kPtx[] =
    ".version 7.0\n"
    ".target sm_75\n"
    ".address_size 64\n"
    ".visible .entry squares(.param .u64 out) {\n"
    "  .reg .b32 %block, %threads, %thread, %index, %square;\n"
    "  .reg .b64 %start, %offset, %address;\n"
    "  mov.u32 %block, %ctaid.x;\n"
    "  mov.u32 %threads, %ntid.x;\n"
    "  mov.u32 %thread, %tid.x;\n"
    "  mad.lo.u32 %index, %block, %threads, %thread;\n"
    "  mul.lo.u32 %square, %index, %index;\n"
    "  ld.param.u64 %start, [out];\n"
    "  mul.wide.u32 %offset, %index, 4;\n"
    "  add.u64 %address, %start, %offset;\n"
    "  st.u32 [%address], %square;\n"
    "  ret;\n"
    "}\n";

/* The driver is opened at run time, so that the program can start without one. Linking -lcuda works too. */
#define NAME_OF(function) #function
#define DRIVER(function) ((__typeof__(&(function)))dlsym(driver, NAME_OF(function)))
#define CALL(function, ...) check_driver(DRIVER(function)(__VA_ARGS__), #function)

static void check_driver(CUresult result, const char* function) {
  if (result == CUDA_SUCCESS) return;
  fprintf(stderr, "error: %s gave error %d\n", function, result);
  exit(EXIT_FAILURE);
}

int main(void) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == NULL || DRIVER(cuInit)(0) != CUDA_SUCCESS) {
    printf("libelastic %s is linked, but there is no GPU to launch on\n", elastic_version());
    return kNoGpu;
  }

  CUdevice device;
  CUcontext context;
  CUmodule module;
  CUdeviceptr out;
  elastic_launch_config config = ELASTIC_LAUNCH_INIT;
  CALL(cuDeviceGet, &device, 0);
  CALL(cuDevicePrimaryCtxRetain, &context, device);
  CALL(cuCtxSetCurrent, context);
  CALL(cuModuleLoadData, &module, kPtx);
  CALL(cuModuleGetFunction, &config.function, module, "squares");
  CALL(cuStreamCreate, &config.stream, CU_STREAM_NON_BLOCKING);
  CALL(cuMemAlloc, &out, kBytes);

  config.grid.x = kBlocks;
  config.block.x = kThreads;
  config.size.share = 0.25;
  void* arguments[] = {&out};
  if (elastic_launch(&config, arguments, NULL) != ELASTIC_OK) {
    fprintf(stderr, "error: %s\n", elastic_last_error());
    return EXIT_FAILURE;
  }

  unsigned* squares = NULL;
  CALL(cuMemHostAlloc, (void**)&squares, kBytes, 0);
  CALL(cuMemcpyDtoHAsync, squares, out, kBytes, config.stream);
  CALL(cuStreamSynchronize, config.stream);
  for (unsigned i = 0; i < kCount; ++i) {
    if (squares[i] == i * i) continue;
    fprintf(stderr, "error: the square of %u came out as %u\n", i, squares[i]);
    return EXIT_FAILURE;
  }
  printf("libelastic %s: %d squares are right, on a quarter of the GPU\n", elastic_version(), kCount);
  return EXIT_SUCCESS;
}
