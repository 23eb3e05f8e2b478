// adopts IMAGE LIBRARY: prepares a kernel whose loading was not seen, by a symbol in that copy of owns_code.cpp.

#include <cuda.h>
#include <dlfcn.h>
#include <elastic/elastic.h>

int main(int argc, char** argv) {
  CUcontext context;
  CUmodule module;
  elastic_launch_config config = ELASTIC_LAUNCH_INIT;
  if (argc != 3 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
      cuModuleLoad(&module, argv[1]) || cuModuleGetFunction(&config.function, module, "plain")) {
    return 2;
  }
  config.symbol = dlsym(dlopen(argv[2], RTLD_NOW), "load_image");
  // The library holds no PTX, so the kernel is judged by its owner alone.
  return elastic_prepare(&config) == ELASTIC_NO_PTX ? 0 : 1;
}
