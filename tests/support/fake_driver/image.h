#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "device/launch_record.h"

namespace fake {

using elastic::device::Extent;

struct Parameter {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

struct KernelCode {
  std::vector<Parameter> parameters;
  std::uint32_t registers = 32;
  std::uint32_t shared_bytes = 0;
  std::uint32_t local_bytes = 0;
  std::uint32_t max_threads = 1024;
  Extent cluster{0, 0, 0};  ///< Zeros unless the code requires one.
};

/// What the driver knows of a module's code. It is read without the library's own readers, whose faults it would share.
struct Image {
  std::map<std::string, KernelCode> kernels;
  std::map<std::string, std::size_t> variable_bytes;
};

/// Takes a cubin, PTX or an uncompressed fat binary.
Image read_image(const void* bytes);

Image read_cubin(const char* bytes);

}  // namespace fake
