#include "launch/load/load.h"

#include <algorithm>

#include "driver/api.h"
#include "launch/workspace/workspace.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using driver::api;
using driver::check;
using prepare::CompiledKernel;
using registry::Form;
using registry::Kernel;

Result<CUdeviceptr> address_of(const Kernel& kernel, const std::string& variable) {
  CUmodule original = nullptr;
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  CUresult status = api().cuFuncGetModule(&original, kernel.original);
  if (status == CUDA_SUCCESS) status = api().cuModuleGetGlobal(&address, &bytes, original, variable.c_str());
  if (status != CUDA_SUCCESS && kernel.module->library != nullptr) {
    status = api().cuLibraryGetManaged(&address, &bytes, kernel.module->library, variable.c_str());
  }
  if (status != CUDA_SUCCESS) return Error{concat("its variable ", variable, " was not found")};
  return address;
}

Result<std::string> with_addresses(const Kernel& kernel, const CompiledKernel& compiled) {
  std::string cubin = compiled.cubin.bytes;
  for (const CompiledKernel::Address& place : compiled.addresses) {
    const auto address = address_of(kernel, place.variable);
    if (!address) return address.error();
    place.fill(cubin, *address);
  }
  return cubin;
}

Result<> find_constants(const Kernel& kernel, const CompiledKernel& compiled, Form& form) {
  for (const std::string& variable : compiled.constants) {
    const auto address = address_of(kernel, variable);
    if (!address) return address.error();
    registry::ConstantCopy constant{*address};
    const CUresult found = api().cuModuleGetGlobal(&constant.copy, &constant.bytes, form.module, variable.c_str());
    if (found != CUDA_SUCCESS) return check(found, "finding its constants");
    form.constants.push_back(constant);
  }
  if (form.variant.copied_constants && form.constants.empty()) return Error{"its constants were not found"};
  return {};
}

Result<> fill_address_table(const Kernel& kernel, const CompiledKernel& compiled, const Form& form) {
  if (compiled.variables.empty()) return {};
  std::vector<CUdeviceptr> addresses;
  for (const std::string& variable : compiled.variables) {
    const auto address = address_of(kernel, variable);
    if (!address) return address.error();
    addresses.push_back(*address);
  }
  CUstream stream = kernel.context->workspace->control_stream();
  CUdeviceptr table = 0;
  std::size_t bytes = 0;
  CUresult status = api().cuModuleGetGlobal(&table, &bytes, form.module, std::string(rewrite::kAddressTable).c_str());
  if (status == CUDA_SUCCESS) {
    status = api().cuMemcpyHtoDAsync(table, addresses.data(), addresses.size() * sizeof(CUdeviceptr), stream);
  }
  if (status == CUDA_SUCCESS) status = api().cuStreamSynchronize(stream);
  return check(status, "filling its address table");
}

/// The original's parameters come first, then the record. Asking for any more would be an error in compute-sanitizer.
Result<> read_parameters(std::size_t count, std::size_t record_bytes, Form& form) {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  const auto read = [&](std::size_t index) {
    return api().cuFuncGetParamInfo(form.function, index, &offset, &bytes) == CUDA_SUCCESS;
  };
  while (form.parameters.size() < count && read(form.parameters.size())) form.parameters.push_back({offset, bytes});
  if (form.parameters.size() == count && read(count) && bytes == record_bytes) return {};
  return Error{"its parameters could not be read"};
}

/// Each launch is checked against the original's shared-memory limit, so the form's own can be the device's.
Result<> set_attributes(const Kernel& kernel, const Form& form) {
  int allowed = 0;
  constexpr CUfunction_attribute kLargeClusters = CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED;
  if (api().cuFuncGetAttribute(&allowed, kLargeClusters, kernel.original) == CUDA_SUCCESS && allowed != 0) {
    api().cuFuncSetAttribute(form.function, kLargeClusters, allowed);
  }
  const std::uint32_t most = kernel.context->gpu.shared_bytes_per_block - form.footprint.static_shared_bytes;
  return check(
      api().cuFuncSetAttribute(form.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(most)),
      "raising its shared-memory limit");
}

Result<> resolve(const Kernel& kernel, const CompiledKernel& compiled, Form& form) {
  CUresult status = api().cuModuleGetFunction(&form.function, form.module, kernel.name().c_str());
  if (status == CUDA_SUCCESS) status = api().cuFuncLoad(form.function);
  if (auto found = check(status, "finding it in its module"); !found) return found;
  const auto footprint = driver::footprint_of(form.function);
  if (!footprint) return footprint.error();
  form.footprint = *footprint;
  if (auto read = read_parameters(compiled.parameters, sizeof(device::LaunchRecord), form); !read) return read;
  if (auto set = set_attributes(kernel, form); !set) return set;
  if (auto found = find_constants(kernel, compiled, form); !found) return found;
  return fill_address_table(kernel, compiled, form);
}

/// Growing the stack at a launch would wait for an idle GPU.
bool fits_stack(const Kernel& kernel, const Form& form) {
  std::size_t reserved = 0;
  return form.footprint.local_bytes <= kernel.footprint.local_bytes ||
         (api().cuCtxGetLimit(&reserved, CU_LIMIT_STACK_SIZE) == CUDA_SUCCESS &&
          form.footprint.local_bytes <= reserved);
}

/// A capped form comes before its free twin, which costs occupancy, unless it spills much more.
void rank_twins(std::vector<Form>& forms) {
  constexpr std::uint32_t kHarmlessSpill = 16;
  for (std::size_t i = 0; i + 1 < forms.size(); ++i) {
    rewrite::Variant freed = forms[i].variant;
    freed.register_limit = 0;
    if (freed != forms[i + 1].variant) continue;
    if (forms[i].footprint.local_bytes > forms[i + 1].footprint.local_bytes + kHarmlessSpill)
      std::swap(forms[i], forms[i + 1]);
    ++i;
  }
}

Loaded take_original(const Build& build) {
  const Kernel& kernel = *build.request.kernel;
  Form form{.function = kernel.original, .footprint = kernel.footprint};
  if (read_parameters(build.forms.front().parameters, device::kPublicRecordBytes, form))
    return {{.eligibility = build.eligibility, .all = {std::move(form)}}};
  return {{build.eligibility, Reason::launch_arguments}, false, {"its last parameter is no elastic::Blocks"}};
}

}  // namespace

Loaded load(const Build& build) {
  const Kernel& kernel = *build.request.kernel;
  if (kernel.own_loops_parameters != 0) return take_original(build);
  Loaded loaded{{.eligibility = build.eligibility, .intensity = build.intensity}};
  Reason failure = Reason::load_failed;
  for (const CompiledKernel& compiled : build.forms) {
    Form form{compiled.variant};
    const Result<std::string> filled = compiled.addresses.empty() ? std::string() : with_addresses(kernel, compiled);
    if (!filled) {
      loaded.problem = filled.error();
      continue;
    }
    const std::string& cubin = compiled.addresses.empty() ? compiled.cubin.bytes : *filled;
    const CUresult status = api().cuModuleLoadData(&form.module, cubin.data());
    if (status != CUDA_SUCCESS) {
      loaded.cubin_was_refused = status != CUDA_ERROR_OUT_OF_MEMORY;
      loaded.problem = check(status, "loading its rewritten form").error();
      continue;
    }
    if (const auto resolved = resolve(kernel, compiled, form); !resolved) {
      loaded.problem = resolved.error();
    } else if (!fits_stack(kernel, form)) {
      failure = Reason::needs_more_stack;
      loaded.problem = {std::string(message_of(failure))};
    } else {
      log::debug("loaded ", kernel.name(), " as a ", name_of(form.variant.mode), ": ", form.footprint.registers,
                 " registers and ", form.footprint.local_bytes, " local bytes, from ", kernel.footprint.registers,
                 " and ", kernel.footprint.local_bytes);
      loaded.forms.all.push_back(std::move(form));
      continue;
    }
    api().cuModuleUnload(form.module);
  }
  rank_twins(loaded.forms.all);
  if (loaded.forms.all.empty()) loaded.forms.failure = failure;
  return loaded;
}

}  // namespace elastic::launch
