#include "registry/inherited.h"

#include "driver/api.h"

namespace elastic::registry {
namespace {

bool is_default(const CUlaunchAttribute& attribute) {
  const CUlaunchAttributeValue& value = attribute.value;
  switch (attribute.id) {
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW: return value.accessPolicyWindow.num_bytes == 0;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN: return value.memSyncDomain == CU_LAUNCH_MEM_SYNC_DOMAIN_DEFAULT;
    default: return value.memSyncDomainMap.default_ == 0 && value.memSyncDomainMap.remote == 1;
  }
}

}  // namespace

std::vector<CUlaunchAttribute> read_inherited_attributes(CUstream stream) {
  std::vector<CUlaunchAttribute> attributes;
  for (const CUlaunchAttributeID id : {CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
                                       CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP}) {
    CUlaunchAttribute attribute{.id = id};
    if (driver::api().cuStreamGetAttribute(stream, id, &attribute.value) == CUDA_SUCCESS && !is_default(attribute))
      attributes.push_back(attribute);
  }
  return attributes;
}

}  // namespace elastic::registry
