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
  SassBackend(const image::Image& image, const Target& target) : image_(image), may_assert_(target.may_assert) {
    const image::Entry* code = image::machine_code_for(image.loaded, target.architecture);
    const sass::Architecture* architecture = sass::architecture_of(target.architecture);
    if (code != nullptr && architecture != nullptr && code->architecture == target.architecture)
      decoder_.emplace(*architecture);
  }

  Route route() const override { return Route::machine_code; }

  /// The image lists them, and for any architecture.
  std::vector<std::string> kernels() const override { return {}; }

  rewrite::Eligibility analyse(std::string_view name) override {
    if (!decoder_ || (cubin() && !cubin()->has_kernel(name))) return rewrite::refuse(Reason::no_ptx);
    if (const Result<> read = read_kernel(name); !read)
      return rewrite::refuse(Reason::unreadable_code, read.error().message);
    return sass::judge(*decoder_, *cubin(), kernel_, survey_, may_assert_);
  }

  Built build(std::string_view name, const rewrite::Variant& variant, Compiler& /*compiler*/,
              std::size_t first_compiler) override {
    if (first_compiler != 0) return Failure{Reason::load_failed};
    if (variant.register_limit != 0) return Failure{.message = "a patch keeps the kernel's registers"};
    if (const Result<> read = read_kernel(name); !read) return Failure{Reason::unreadable_code};
    sass::ModuleState state = *sass::find_module_state(*cubin(), survey_);
    if (variant.copied_constants == state.constants.empty()) return Failure{Reason::needs_copied_constants};

    sass::Written written =
        write_cubin(*cubin(), patch(*decoder_, kernel_, survey_, variant.mode), variant.copied_constants);
    CompiledKernel compiled;
    compiled.variant = variant;
    compiled.parameters = sass::count_parameters(kernel_);
    compiled.constants = std::move(state.constants);
    compiled.cubin.bytes = std::move(written.bytes);
    for (auto& [variable, offset] : state.addresses)
      compiled.addresses.push_back({std::move(variable), written.addresses_at + offset});
    return compiled;
  }

 private:
  /// It is unpacked on first use, which never comes if all kernels take another route.
  const Result<sass::Cubin>& cubin() {
    if (!cubin_) {
      Result<std::string> bytes = image::cubin_for(image_, decoder_->architecture().number);
      cubin_ = bytes ? sass::Cubin::read(*std::move(bytes)) : bytes.error();
    }
    return *cubin_;
  }

  Result<> read_kernel(std::string_view name) {
    if (name_ == name) return {};
    Result<sass::Kernel> kernel = cubin() ? cubin()->kernel(name) : cubin().error();
    if (!kernel) return kernel.error();
    name_.reset();
    kernel_ = *std::move(kernel);
    survey_ = sass::survey(*decoder_, kernel_);
    name_ = name;
    return {};
  }

  const image::Image& image_;
  const bool may_assert_;
  std::optional<sass::Decoder> decoder_;  ///< If there is code to patch.
  std::optional<Result<sass::Cubin>> cubin_;

  /// Of the kernel that was read last, whose variants come next.
  std::optional<std::string> name_;
  sass::Kernel kernel_;
  sass::Survey survey_;
};

}  // namespace

std::unique_ptr<Backend> open_sass(const image::Image& image, const Target& target) {
  return target.allows(Route::machine_code) ? std::make_unique<SassBackend>(image, target) : nullptr;
}

}  // namespace elastic::prepare
