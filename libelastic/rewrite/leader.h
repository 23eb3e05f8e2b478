#pragma once

#include <string>

// The code that a worker's first thread runs alone: the protocol of docs/internals/mechanisms.md, as snippets.
// All of it needs the control words' address in %_control.
namespace elastic::rewrite::leader {

/// Declares the registers that the rest uses.
std::string registers();

/// These leave a ticket for the units from %_first up to %_last, which both hold 0 before.
/// An empty ticket means that the worker must leave.
std::string first_ticket();
std::string next_ticket();

/// Counts the worker out, and resets the job if it was the last.
std::string leave();

}  // namespace elastic::rewrite::leader
