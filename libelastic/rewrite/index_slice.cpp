// Afterwards the i-th physical block of a launch (or cluster, along x) runs the i-th of the record's window.

#include "rewrite/passes.h"
#include "rewrite/snippet.h"
#include "support/text.h"

namespace elastic::rewrite {

void index_slice(ptx::Module& module) {
  const std::string_view physical = knows_clusters(module) ? "%clusterid.x" : "%ctaid.x";
  prepend(kernel_of(module), concat(".reg .b32 %_index; mov.u32 %_index, ", physical, ';'));
}

}  // namespace elastic::rewrite
