#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "image/image.h"
#include "prepare/backend.h"

namespace elastic::prepare {

/// An image's code for one architecture. Each kernel goes to the first back end that can rewrite it, or else keeps the
/// refusal of the first that could read it. One thread uses it at a time.
class Source {
 public:
  /// The image must outlive it.
  Source(const image::Image& image, const Target& target);
  Source(image::Image&&, const Target&) = delete;
  explicit Source(std::vector<std::unique_ptr<Backend>> backends) : backends_(std::move(backends)) {}

  std::vector<std::string> kernels() const;
  /// By its first route, which it then takes.
  rewrite::Eligibility analyse(std::string_view kernel) {
    last_.reset();
    return choose(kernel).eligibility;
  }
  Built build(std::string_view kernel, const rewrite::Variant&, Compiler&, std::size_t first_compiler = 0);
  /// Gives the kernel to a later back end that can rewrite it, and that `accepts`. Returns its analysis.
  std::optional<rewrite::Eligibility> change_route(
      std::string_view kernel, const std::function<bool(const rewrite::Eligibility&)>& accepts = {});
  Route route_of(std::string_view kernel) { return choose(kernel).eligibility.route; }
  double intensity_of(std::string_view kernel, const predict::Launch& launch) {
    return choose(kernel).backend->intensity_of(kernel, launch);
  }

 private:
  struct Choice {
    Backend* backend;
    rewrite::Eligibility eligibility;
  };

  Choice choose(std::string_view kernel);

  std::vector<std::unique_ptr<Backend>> backends_;
  /// A kernel is asked about once for each of its variants.
  std::string last_name_;
  std::optional<Choice> last_;
};

}  // namespace elastic::prepare
