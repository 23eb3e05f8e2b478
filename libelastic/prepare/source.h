#pragma once

#include <memory>

#include "image/image.h"
#include "prepare/backend.h"

namespace elastic::prepare {

/// An image's code for one architecture. Each kernel goes to the first back end that can rewrite it, or else keeps the
/// refusal of the first. One thread uses it at a time.
class Source {
 public:
  Source(const image::Image& image, std::uint32_t architecture);
  explicit Source(std::vector<std::unique_ptr<Backend>> backends) : backends_(std::move(backends)) {}

  std::vector<std::string> kernels() const;
  rewrite::Eligibility analyse(std::string_view kernel) { return choose(kernel).eligibility; }
  Built build(std::string_view kernel, const rewrite::Variant&, Compiler&, std::size_t first_compiler = 0);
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
};

}  // namespace elastic::prepare
