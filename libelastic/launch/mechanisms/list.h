#pragma once

// Each mechanism and what it divides. Its file in this folder defines `mechanisms::NAME()`. Settings, reports and
// stored plans take its name from here, so this header includes nothing and any folder may include it.
// clang-format off
#define ELASTIC_MECHANISMS(X) \
  X(loop, seats)              \
  X(slice, time)              \
  X(partition, sms)           \
  X(priority, priority)
// clang-format on
