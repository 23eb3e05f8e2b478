#include "launch/gate/submission.h"

#include <algorithm>
#include <cstring>

#include "driver/api.h"

namespace elastic::launch {
namespace {

/// The buffer that `extra` describes, if it has the size of the kernel's parameters.
char* packed_arguments(void** extra, std::size_t expected_bytes) {
  char* buffer = nullptr;
  const std::size_t* bytes = nullptr;
  for (; reinterpret_cast<std::uintptr_t>(extra[0]) != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
    switch (reinterpret_cast<std::uintptr_t>(extra[0])) {
      case CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT: buffer = static_cast<char*>(extra[1]); break;
      case CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT: bytes = static_cast<const std::size_t*>(extra[1]); break;
      default: return nullptr;
    }
  }
  return bytes != nullptr && *bytes == expected_bytes ? buffer : nullptr;
}

/// Lists where each of the call's arguments is, then a null for the record. False if they are not what the kernel
/// takes.
bool gather_arguments(const Call& call, const registry::Form& form, std::vector<void*>& pointers) {
  const std::size_t count = form.parameters.size();
  pointers.assign(count + 1, nullptr);
  if (call.parameters != nullptr && call.extra != nullptr) return false;
  if (call.parameters != nullptr) {
    std::copy_n(call.parameters, count, pointers.begin());
    return true;
  }
  char* packed = call.extra == nullptr ? nullptr : packed_arguments(call.extra, form.parameter_bytes());
  if (packed == nullptr) return count == 0;
  for (std::size_t i = 0; i < count; ++i) pointers[i] = packed + form.parameters[i].offset;
  return true;
}

}  // namespace

bool SavedArguments::save(const Call& call, const registry::Form& form) {
  if (!gather_arguments(call, form, pointers_)) {
    pointers_.clear();
    return false;
  }
  bytes_.resize(form.parameter_bytes());
  for (std::size_t i = 0; i < form.parameters.size(); ++i) {
    const auto [offset, bytes] = form.parameters[i];
    pointers_[i] = std::memcpy(bytes_.data() + offset, pointers_[i], bytes);
  }
  return true;
}

Submission::Submission(const Call& call, const Conditions& conditions, const registry::Form& form,
                       std::vector<void*>& pointers)
    : function_(form.function),
      pointers_(pointers),
      has_arguments_(gather_arguments(call, form, pointers)),
      attributes_(call.attributes) {
  pointers_.back() = &record_;
  // The program may have set the cluster's size on its function only.
  if (!conditions.in_clusters()) return;
  CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {conditions.cluster.x, conditions.cluster.y, conditions.cluster.z};
  attributes_.add({&cluster, 1});
}

CUresult Submission::submit(const device::LaunchRecord& record, const registry::Shape& physical, CUstream stream) {
  record_ = record;
  return launch_kernel({function_, physical, stream, pointers_.data(), nullptr, attributes_.span()});
}

void mirror_carveout(registry::Kernel& kernel, int percent) {
  if (kernel.mirrored_carveout.load(std::memory_order_relaxed) == percent || kernel.own_loops_parameters != 0) return;
  kernel.mirrored_carveout = percent;
  for (const registry::Form& form : kernel.forms()->all) {
    driver::api().cuFuncSetAttribute(form.function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percent);
  }
}

}  // namespace elastic::launch
