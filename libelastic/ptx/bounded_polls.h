#pragma once

#include "ptx/body.h"
#include "ptx/control_flow.h"
#include "ptx/written_arrays.h"

// Polls in a loop that cannot be waits, whatever depends on their results.
namespace elastic::ptx {

/// An atomic add that takes work from a queue. It moves its counter towards a fixed bound at which the loop ends, and
/// nothing else in the loop writes that counter, so a thread that runs alone ends.
bool takes_tickets(const Body& body, const ControlFlow& flow, const WrittenArrays& written, const Step& poll);

/// A poll in a counted loop that never comes back to an address, and so cannot see one change.
bool visits_each_address_once(const Body& body, const ControlFlow& flow, const Step& poll);

}  // namespace elastic::ptx
