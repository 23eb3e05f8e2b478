// Patches an image's machine code. That is quicker than reading a cache would be.

#include <optional>

#include "prepare/backends/list.h"
#include "sass/eligibility.h"
#include "sass/module_state.h"
#include "sass/parameters.h"
#include "sass/patch.h"
#include "sass/write_cubin.h"

namespace elastic::prepare {
namespace {

class SassBackend final : public Backend {
 public:
  SassBackend(const image::Image& image, const Target& target) : may_assert_(target.may_assert) {
    const image::Entry* code = image::machine_code_for(image.loaded, target.architecture);
    const sass::Architecture* architecture = sass::architecture_of(target.architecture);
    if (code == nullptr || architecture == nullptr || code->architecture != target.architecture) return;
    decoder_.emplace(*architecture);
    Result<std::string> bytes = image::cubin_for(image, target.architecture);
    cubin_ = bytes ? sass::Cubin::read(*std::move(bytes)) : bytes.error();
  }

  Route route() const override { return Route::machine_code; }

  /// The image lists them, and for any architecture.
  std::vector<std::string> kernels() const override { return {}; }

  rewrite::Eligibility analyse(std::string_view name) override {
    if (!decoder_ || (cubin_ && !cubin_->has_kernel(name))) return rewrite::refuse(Reason::no_ptx);
    const Result<sass::Kernel> kernel = cubin_ ? cubin_->kernel(name) : cubin_.error();
    if (!kernel) return rewrite::refuse(Reason::unreadable_code, kernel.error().message);
    return sass::judge(*decoder_, *cubin_, *kernel, sass::survey(*decoder_, *kernel), may_assert_);
  }

  Built build(std::string_view name, const rewrite::Variant& variant, Compiler& /*compiler*/,
              std::size_t first_compiler) override {
    if (first_compiler != 0) return Failure{Reason::load_failed};
    if (variant.register_limit != 0) return Failure{.message = "a patch keeps the kernel's registers"};
    const sass::Kernel kernel = *cubin_->kernel(name);
    const sass::Survey survey = sass::survey(*decoder_, kernel);
    sass::ModuleState state = *sass::find_module_state(*cubin_, survey);
    if (variant.copied_constants == state.constants.empty()) return Failure{Reason::needs_copied_constants};

    sass::Written written =
        write_cubin(*cubin_, patch(*decoder_, kernel, survey, variant.mode), variant.copied_constants);
    CompiledKernel compiled;
    compiled.variant = variant;
    compiled.parameters = sass::count_parameters(kernel);
    compiled.constants = std::move(state.constants);
    compiled.cubin.bytes = std::move(written.bytes);
    for (auto& [variable, offset] : state.addresses)
      compiled.addresses.push_back({std::move(variable), written.addresses_at + offset});
    return compiled;
  }

 private:
  const bool may_assert_;
  std::optional<sass::Decoder> decoder_;  ///< If there is code to patch.
  Result<sass::Cubin> cubin_;
};

}  // namespace

std::unique_ptr<Backend> open_sass(const image::Image& image, const Target& target) {
  return std::make_unique<SassBackend>(image, target);
}

}  // namespace elastic::prepare
