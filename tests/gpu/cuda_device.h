#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "prepare/compiler.h"
#include "tests/property/launches.h"

namespace elastic::gpu_test {

/// The first GPU, through a driver that is opened on demand. Errors are thrown. Memory and streams last as long as the
/// process, and a wait that passes its deadline ends the process, since a hung GPU allows no tidy exit.
class CudaDevice {
 public:
  /// Null if there is no driver or no GPU. It also binds the calling thread to the device.
  static CudaDevice* find();

  std::uint32_t sms() const { return sms_; }
  std::uint32_t architecture() const { return architecture_; }

  /// A cubin, or the PTX itself for the driver to compile if nvJitLink cannot. Safe on several threads.
  std::string compile(const std::string& ptx);

  CUmodule load(const std::string& image);
  void unload(CUmodule module);
  CUfunction kernel_of(CUmodule module);
  std::uint32_t max_block_threads(CUfunction kernel);

  struct Variable {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
  };
  Variable variable(CUmodule module, const std::string& name);

  CUstream make_stream();
  CUdeviceptr allocate(std::size_t bytes);
  void clear(CUstream stream, CUdeviceptr address, std::size_t bytes);
  void upload(CUstream stream, CUdeviceptr address, const void* source, std::size_t bytes);

  /// The record is passed only to a kernel that takes one.
  void launch(CUstream stream, CUfunction kernel, const property::PhysicalLaunch& launch, CUdeviceptr out,
              std::uint64_t number);

  /// `work` says what is on the stream, for when it fails or hangs.
  void wait(CUstream stream, const std::string& work);

  /// The stream must be idle.
  template <class T>
  std::vector<T> download(CUstream stream, CUdeviceptr address, std::size_t count) {
    std::vector<T> values(count);
    download_bytes(stream, values.data(), address, count * sizeof(T));
    return values;
  }

 private:
  CudaDevice();
  void download_bytes(CUstream stream, void* destination, CUdeviceptr address, std::size_t bytes);

  CUcontext context_ = nullptr;
  std::uint32_t sms_ = 0;
  std::uint32_t architecture_ = 0;
  std::unique_ptr<prepare::Compiler> compiler_;
};

}  // namespace elastic::gpu_test
