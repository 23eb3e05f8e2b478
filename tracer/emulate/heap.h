#pragma once

namespace elastic::tracer {

/// From now on the tracer's `new` leaves malloc alone, since the emulated thread may be half way through it.
void use_own_heap();

}  // namespace elastic::tracer
