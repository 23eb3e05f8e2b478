// The first parameters of the kernels in fused_kernels.cu.
#pragma once

#include "tests/headers/stages.h"

namespace stages {

using elastic::Tuple;
using elastic::detail::NoReduction;
using elastic::detail::Reduction;
using elastic::detail::Work;

using Butterfly = Work<Tuple<SumAndDifference, Swap>, NoReduction, Tuple<const int*, const int*>, Tuple<int*, int*>>;
using Widening = Work<Tuple<Times>, NoReduction, Tuple<const std::int8_t*>, Tuple<std::int64_t*>>;
using FloatSum = Work<Tuple<>, Reduction<float, Add>, Tuple<const float*>, Tuple<>>;
using Spanning = Work<Tuple<ToSpan>, Reduction<Span, Widen>, Tuple<const int*>, Tuple<>>;
using IndexSum = Work<Tuple<>, Reduction<std::size_t, Add>, Tuple<elastic::Indices>, Tuple<>>;

}  // namespace stages
