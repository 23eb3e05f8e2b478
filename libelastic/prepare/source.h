#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "image/image.h"
#include "predict/launch.h"
#include "prepare/compiler.h"
#include "rewrite/eligibility.h"
#include "rewrite/rewrite.h"
#include "support/result.h"

namespace elastic::prepare {

/// A rewritten kernel, ready for the compiler.
struct KernelText {
  std::string ptx;
  std::vector<std::string> options;
  std::vector<std::string> variables;  ///< See rewrite::Rewritten.
  std::size_t parameters = 0;          ///< How many the original has.
};

struct CompiledKernel {
  rewrite::Variant variant;
  Compiler::Cubin cubin;
  std::vector<std::string> variables;  ///< These two are as in KernelText.
  std::size_t parameters = 0;
};

/// An image's PTX for one architecture, parsed once for all of its kernels. One thread uses it at a time.
class Source {
 public:
  /// A closed or unreadable image gives a source whose kernels' eligibility says so.
  Source(const image::Image& image, std::uint32_t architecture);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  std::vector<std::string> kernels() const;
  rewrite::Eligibility judge(std::string_view kernel);
  Result<KernelText> rewrite(std::string_view kernel, const rewrite::Variant& variant,
                             std::span<const rewrite::Pin> pins = {});
  /// Fails with the message of Reason::rounding unless the code has the original's arithmetic.
  Result<CompiledKernel> compile(std::string_view kernel, const rewrite::Variant& variant, Compiler& compiler,
                                 std::size_t first_compiler = 0);
  /// See predict::FeatureFinder.
  double intensity_of(std::string_view kernel, const predict::Launch& launch);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace elastic::prepare
