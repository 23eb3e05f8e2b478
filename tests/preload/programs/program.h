#pragma once

// What the scenarios are made of. They print what they did as lines of JSON, and the tests judge that.

#include <cuda.h>
#include <dlfcn.h>

#include <cstddef>
#include <functional>
#include <string>

#include "device/launch_record.h"

namespace program {

using elastic::device::Extent;

/// From the command line: SCENARIO NAME=VALUE...
std::string option(const std::string& name, const std::string& otherwise = "");
int number_option(const std::string& name, int otherwise);

/// Ends the program with status 3 unless the call succeeded.
void check(CUresult status);
void print_fact(const std::string& name, unsigned long long value);
std::size_t count_threads();
/// Waits a little, and says whether the test has closed the standard input.
bool is_told_to_stop();

/// Makes a device's primary context current.
CUcontext open_device(CUdevice device = 0);
CUstream create_stream();

/// A function of the copy of owns_code.cpp that the option `library` names.
template <class Function>
Function* in_library(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(option("library").c_str(), RTLD_NOW), name));
}

/// The kernels of one image, loaded by the call that the option `load` names.
class Code {
 public:
  explicit Code(const std::string& path = option("image"));

  /// `handle`, by default the option of that name, says how it is looked up. It may really be a CUkernel.
  CUfunction function(const std::string& name) const;
  CUfunction function(const std::string& name, const std::string& handle) const;
  CUmodule module() const;
  void unload() const;

 private:
  CUmodule module_ = nullptr;
  CUlibrary library_ = nullptr;
};

/// One launch. Its first argument is a tag that no other has.
struct Launch {
  /// Takes its shape, its entry point and the form of its arguments from the options.
  Launch(const Code& code, std::string name);

  /// Prints the tag and the outcome.
  CUresult run(CUstream stream) const;
  /// The same for a launch that `submit` makes, with this tag.
  int run_by(const std::function<int(unsigned tag)>& submit) const;
  CUresult run_quietly(CUstream stream, unsigned tag) const;

  std::string kernel;
  CUfunction function;
  Extent grid;
  Extent block;
  Extent cluster;
  unsigned shared_bytes;
  std::string entry;
  std::string form_of_arguments;
};

/// Registers itself.
struct Scenario {
  Scenario(const char* name, void (*run)());
};

}  // namespace program

#define SCENARIO(name)                                              \
  static void name();                                               \
  static const ::program::Scenario scenario_of_##name(#name, name); \
  static void name()
