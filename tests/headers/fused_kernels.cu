// Makes the compiler emit fused kernels, aligned and not, for the interpreter.
#include "tests/headers/fused_works.h"

namespace stages {

template <class Work>
void instantiate(const Work& work, typename Work::Total* result) {
  if constexpr (Work::kReduces) {
    elastic::OnGpu{}.execute(work, result);
  } else {
    elastic::OnGpu{}.execute(work);
  }
}

template void instantiate(const Butterfly&, NoReduction::Total*);
template void instantiate(const Widening&, NoReduction::Total*);
template void instantiate(const FloatSum&, float*);
template void instantiate(const Spanning&, Span*);
template void instantiate(const IndexSum&, std::size_t*);

}  // namespace stages
