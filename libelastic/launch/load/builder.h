#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "prepare/compiler.h"
#include "prepare/source.h"
#include "registry/kernel.h"
#include "support/options.h"

namespace elastic::launch {

/// A kernel to prepare, and the launch that made it worth it.
struct Request {
  std::shared_ptr<registry::Kernel> kernel;
  registry::Shape shape;
  bool in_clusters = false;
  bool is_answered = false;  ///< The program is told of a failure, so it needs no warning.
};

/// A kernel that is ready to load, or that has been refused.
struct Build {
  Request request;
  rewrite::Eligibility eligibility;
  Reason failure = Reason::none;
  std::string problem;
  std::vector<prepare::CompiledKernel> forms;
  double intensity = 0;  ///< As in plan::Tenant.
};

/// Chooses a kernel's variants and compiles them. It makes no driver call.
class Builder {
 public:
  Builder(const Options& options, int driver_version);

  /// Tells the kernel whether it may wait, and whether it may be confined.
  rewrite::Eligibility vet(registry::Kernel& kernel);

  Build build(const Request& request, std::size_t first_compiler = 0);

  /// From any thread, at exit: no further compile begins.
  void cancel() { cancelled_ = true; }
  bool is_cancelled() const { return cancelled_; }

 private:
  struct Parsed {
    std::shared_ptr<registry::Module> module;
    std::uint32_t architecture = 0;
    std::unique_ptr<prepare::Source> source;
  };

  prepare::Source& source_of(const registry::Kernel& kernel);
  void warn_of_refusal(const registry::Kernel& kernel, const rewrite::Eligibility& eligibility) const;

  const Options& options_;
  prepare::Compiler compiler_;
  std::deque<Parsed> parsed_;
  std::atomic<bool> cancelled_{false};
};

}  // namespace elastic::launch
