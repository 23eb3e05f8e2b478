// Functions that no header declares. They do nothing.

#include "tests/support/fake_driver/control.h"
#include "tests/support/fake_driver/entry.h"

namespace fake {

// The CUDA runtime asks for this one.
FAKE_CALL(cuSubgridCreate, 13030, (), ()) {}

// A later driver's.
FAKE_CALL(cuMemsetD128Async, kFutureVersion, (), ()) {}
FAKE_CALL(cuStreamGetAge, kFutureVersion, (), ()) {}
FAKE_CALL(cuGraphAddNode_v99, kFutureVersion, (), ()) {}

}  // namespace fake
