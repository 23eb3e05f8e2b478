#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "image/bytes.h"
#include "predict/launch.h"
#include "prepare/compiler.h"
#include "rewrite/eligibility.h"

namespace elastic::prepare {

struct CompiledKernel {
  rewrite::Variant variant;
  Compiler::Cubin cubin;
  std::vector<std::string> variables;  ///< See rewrite::Rewritten.
  std::size_t parameters = 0;          ///< How many the original has.

  /// Before the cubin is loaded, the original's variable has its address added to the word at this offset.
  struct Address {
    std::string variable;
    std::size_t offset = 0;

    void fill(std::string& bytes, std::uint64_t address) const {
      const std::uint64_t sum = address + image::read_at<std::uint64_t>(bytes, offset).value_or(0);
      bytes.replace(offset, sizeof sum, image::bytes_of(std::span(&sum, 1)));
    }
  };
  std::vector<Address> addresses;
  std::vector<std::string> constants;  ///< Those of which it has a copy.
};

struct Failure {
  Reason reason = Reason::compiler_failed;
  std::string message{message_of(reason)};
  bool is_cancelled = false;  ///< So no other route is tried.
};

using Built = std::variant<CompiledKernel, Failure>;

/// What an image's kernels are prepared for.
struct Target {
  std::uint32_t architecture = 0;
  bool may_assert = false;     ///< Nobody minds which block a failed assertion names.
  std::optional<Route> route;  ///< The only one to take.

  bool allows(Route other) const { return route.value_or(other) == other; }
};

/// A way to rewrite the kernels of one image for one architecture. backends/list.h has them all.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Route route() const = 0;
  virtual std::vector<std::string> kernels() const = 0;
  /// It answers for any name, with a refusal if it cannot read that kernel.
  virtual rewrite::Eligibility analyse(std::string_view kernel) = 0;
  /// A cubin with the layouts of device/, for a variant that the analysis allows. See Compiler for `first_compiler`.
  virtual Built build(std::string_view kernel, const rewrite::Variant&, Compiler&, std::size_t first_compiler) = 0;
  /// See predict::FeatureFinder; 0 if it is unknown.
  virtual double intensity_of(std::string_view /*kernel*/, const predict::Launch&) { return 0; }
};

}  // namespace elastic::prepare
