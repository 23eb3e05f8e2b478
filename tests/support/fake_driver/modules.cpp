// Modules and their functions.

#include <fstream>
#include <sstream>

#include "tests/support/fake_driver/objects.h"

namespace fake {
namespace {

std::map<CUfunction_attribute, int> attributes_of(const KernelCode& code) {
  constexpr std::uint32_t kSharedBytesWithoutAsking = 48 << 10;
  const std::map<CUfunction_attribute, std::int64_t> values = {
      {CU_FUNC_ATTRIBUTE_NUM_REGS, code.registers},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, code.shared_bytes},
      {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, code.local_bytes},
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, code.max_threads},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kSharedBytesWithoutAsking - code.shared_bytes},
      {CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, -1},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, code.cluster.x},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, code.cluster.y},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, code.cluster.z},
      {CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 0}};
  return {values.begin(), values.end()};
}

}  // namespace

std::string read_file(const char* path) {
  const std::ifstream file(path);
  require(file.is_open(), CUDA_ERROR_FILE_NOT_FOUND);
  return (std::ostringstream() << file.rdbuf()).str();
}

Module& load_module(Context& context, Image image) {
  Module& module = all<Module>().add();
  module.context = &context;
  module.image = std::move(image);
  for (const auto& [name, bytes] : module.image.variable_bytes) module.variables[name] = allocate(context, bytes);
  return module;
}

void unload_module(Module& module) {
  for (const auto& [name, address] : module.variables) module.context->memory.erase(address);
  all<Function>().remove_if([&](const Function& function) { return function.module == &module; });
  all<Module>().remove(module.handle);
}

Function& function_of(Module& module, const std::string& name) {
  require(module.image.kernels.contains(name), CUDA_ERROR_NOT_FOUND);
  Function*& function = module.functions[name];
  if (function == nullptr) {
    function = &all<Function>().add();
    function->module = &module;
    function->name = name;
    function->code = module.image.kernels.at(name);
    function->attributes = attributes_of(function->code);
  }
  return *function;
}

CUdeviceptr variable_of(const Module& module, const char* name, std::size_t* bytes) {
  require(module.variables.contains(name), CUDA_ERROR_NOT_FOUND);
  if (bytes != nullptr) *bytes = module.image.variable_bytes.at(name);
  return module.variables.at(name);
}

FAKE_CALL(cuModuleLoadData, 2000, (CUmodule * handle, const void* bytes), (handle, bytes)) {
  expect_idle(current_context(), "loading a module");
  *handle = load_module(current_context(), read_image(bytes)).handle;
}

FAKE_CALL(cuModuleLoad, 2000, (CUmodule * handle, const char* path), (handle, path)) {
  body_cuModuleLoadData(handle, read_file(path).c_str());
}

FAKE_CALL(cuModuleLoadFatBinary, 2000, (CUmodule * handle, const void* bytes), (handle, bytes)) {
  body_cuModuleLoadData(handle, bytes);
}

FAKE_CALL(cuModuleLoadDataEx, 2010, (CUmodule * handle, const void* bytes), (handle, bytes)) {
  body_cuModuleLoadData(handle, bytes);
}

FAKE_CALL(cuModuleUnload, 2000, (CUmodule handle), (handle)) {
  Module& module = all<Module>().at(handle);
  require(module.library == nullptr, CUDA_ERROR_NOT_PERMITTED);
  expect_idle(*module.context, "unloading a module");
  unload_module(module);
}

FAKE_CALL(cuModuleGetFunction, 2000, (CUfunction * function, CUmodule module, const char* name),
          (function, module, name)) {
  *function = function_of(all<Module>().at(module), name).handle;
}

FAKE_CALL(fakeLoadPrivately, 0, (CUfunction * function, const char* path, const char* name), (function, path, name)) {
  static CUmodule module = nullptr;
  if (module != nullptr) body_cuModuleUnload(module);
  body_cuModuleLoad(&module, path);
  body_cuModuleGetFunction(function, module, name);
}

FAKE_CALL(cuModuleEnumerateFunctions, 12040, (CUfunction * functions, unsigned most, CUmodule handle),
          (functions, most, handle)) {
  Module& module = all<Module>().at(handle);
  for (const auto& [name, code] : module.image.kernels) {
    if (most-- == 0) break;
    *functions++ = function_of(module, name).handle;
  }
}

FAKE_CALL(cuModuleGetFunctionCount, 12040, (unsigned* count, CUmodule module), (count, module)) {
  *count = all<Module>().at(module).image.kernels.size();
}

FAKE_CALL(cuFuncGetName, 12030, (const char** name, CUfunction function), (name, function)) {
  *name = all<Function>().at(function).name.c_str();
}

FAKE_CALL(cuModuleGetGlobal_v2, 3020, (CUdeviceptr * address, std::size_t* bytes, CUmodule module, const char* name),
          (address, bytes, module, name)) {
  *address = variable_of(all<Module>().at(module), name, bytes);
}

FAKE_CALL(cuFuncLoad, 12040, (CUfunction function), (function)) {
  expect_idle(*all<Function>().at(function).module->context, "loading a function");
}

FAKE_CALL(cuFuncGetModule, 11000, (CUmodule * module, CUfunction function), (module, function)) {
  *module = all<Function>().at(function).module->handle;
}

FAKE_CALL(cuFuncGetParamInfo, 12040, (CUfunction function, std::size_t index, std::size_t* offset, std::size_t* bytes),
          (function, index, offset, bytes)) {
  const std::vector<Parameter>& parameters = all<Function>().at(function).code.parameters;
  require(index < parameters.size());
  *offset = parameters[index].offset;
  *bytes = parameters[index].bytes;
}

FAKE_CALL(cuFuncGetAttribute, 2020, (int* value, CUfunction_attribute attribute, CUfunction handle),
          (value, attribute, handle)) {
  const Function& function = all<Function>().at(handle);
  require(function.attributes.contains(attribute));
  *value = function.attributes.at(attribute);
}

FAKE_CALL(cuFuncSetAttribute, 9000, (CUfunction handle, CUfunction_attribute attribute, int value),
          (handle, attribute, value)) {
  Function& function = all<Function>().at(handle);
  require(attribute >= CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  require(attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
          value + function.code.shared_bytes <= kMostSharedBytes);
  function.attributes[attribute] = value;
}

}  // namespace fake
