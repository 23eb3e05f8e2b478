// Generated kernels give the same memory on the GPU in every variant that their verdict allows.

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <future>
#include <map>
#include <thread>

#include "prepare/source.h"
#include "ptx/print.h"
#include "support/text.h"
#include "tests/gpu/cuda_device.h"
#include "tests/property/generator.h"
#include "tests/property/subject.h"

namespace elastic::gpu_test {
namespace {

using namespace property;
using Words = std::vector<std::uint32_t>;

constexpr std::size_t kMaxOutputWords = 1U << 20;
constexpr int kRunsOfEachVariant = 3;
constexpr int kMaxFailures = 5;

struct CompiledVariant : prepare::CompiledKernel {
  bool is_patched = false;

  std::string name() const { return concat(is_patched ? "patched " : "", describe(variant)); }
};

struct Compiled {
  Case logical;
  std::string image;
  std::vector<CompiledVariant> variants;
};

Compiled compile_case(CudaDevice& gpu, std::uint64_t seed) {
  Compiled compiled{generate(seed, gpu.architecture() >= 90 && seed % 2 == 0 ? 90 : 75)};
  compiled.logical.grid.x *= Random(seed).pick({1, 17, 150});
  compiled.image = gpu.compile(compiled.logical.ptx);
  const Subject subject(compiled.logical.ptx);
  for (const rewrite::Variant& variant : subject.variants(compiled.logical.block)) {
    const rewrite::Rewritten rewritten = subject.rewrite(variant);
    compiled.variants.push_back({{variant, {gpu.compile(ptx::print(rewritten.module))}, rewritten.variables}});
  }
  const image::Image image = *image::read_bytes(compiled.image);
  prepare::Source source(image, {.architecture = gpu.architecture(), .route = Route::machine_code});
  prepare::Compiler unused({});
  const rewrite::Eligibility eligibility = source.analyse(kKernelName);
  for (const Mode mode : {Mode::loop, Mode::slice}) {
    if (!eligibility.allows(mode) || (mode == Mode::loop && !eligibility.loops_with(compiled.logical.block))) continue;
    const rewrite::Variant variant{.mode = mode, .copied_constants = eligibility.needs_copied_constants};
    compiled.variants.push_back({std::get<prepare::CompiledKernel>(source.build(kKernelName, variant, unused)), true});
  }
  return compiled;
}

std::vector<Compiled> compile_cases(CudaDevice& gpu, std::uint32_t count) {
  std::vector<Compiled> cases(count);
  std::atomic<std::uint32_t> next = 0;
  std::vector<std::future<void>> threads(std::clamp(std::thread::hardware_concurrency(), 1U, 16U));
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (std::uint32_t seed = next++; seed < count; seed = next++) cases[seed] = compile_case(gpu, seed);
    });
  }
  for (auto& thread : threads) thread.get();
  return cases;
}

/// The output, and then the module's `totals`.
std::string find_differences(const Words& expected, const Words& actual, const Case& logical) {
  const auto first = std::ranges::mismatch(expected, actual).in1 - expected.begin();
  if (first == std::ssize(expected)) return "";
  std::size_t count = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) count += expected[i] != actual[i] ? 1 : 0;
  return concat(count, " words differ; word ", first, " is ", actual[first], " and should be ", expected[first], " (",
                Case::kCommonWords, " common words, then ", logical.block.size(), " a block, then `totals` from word ",
                logical.output_words(), ')');
}

class Bench {
 public:
  explicit Bench(CudaDevice& gpu) : gpu_(gpu) { gpu.clear(stream_, job_, sizeof(device::Job)); }

  /// Returns what went wrong, if anything did.
  std::string compare(const Compiled& compiled, std::uint64_t seed) {
    const Case& logical = compiled.logical;
    seed_ = seed;
    original_ = gpu_.load(compiled.image);
    totals_ = gpu_.variable(original_, "totals");
    first_totals_ = gpu_.download<std::uint32_t>(stream_, totals_.address, totals_.bytes / sizeof(std::uint32_t));

    const PhysicalLaunch native{logical.grid, logical.block, logical.dynamic_shared_bytes};
    const Words expected = run(logical, gpu_.kernel_of(original_), {native}, "the original");
    std::string problems =
        find_differences(expected, run(logical, gpu_.kernel_of(original_), {native}, "the original"), logical);
    if (!problems.empty()) problems = "the original differs from itself: " + problems;
    for (const CompiledVariant& variant : compiled.variants) problems += compare_variant(logical, variant, expected);
    gpu_.unload(original_);
    return problems;
  }

 private:
  std::string compare_variant(const Case& logical, const CompiledVariant& compiled, const Words& expected) {
    // The module's constants never change, and a patched form begins with the same.
    std::string cubin = compiled.cubin.bytes;
    for (const auto& address : compiled.addresses)
      address.fill(cubin, gpu_.variable(original_, address.variable).address);
    CUmodule module = gpu_.load(cubin);
    CUfunction kernel = gpu_.kernel_of(module);
    fill_address_table(module, compiled.variables);
    Random random(seed_);
    const Room room{job_, shares_, gpu_.sms() * 4, gpu_.max_block_threads(kernel)};
    std::string problems;
    for (int i = 0; i < kRunsOfEachVariant && problems.empty(); ++i) {
      const device::ShareTable table = random_table(random, gpu_.sms());
      gpu_.upload(stream_, shares_, &table, sizeof table);
      const auto launches = random_launches(random, logical, compiled.variant, room);
      std::string work = compiled.name();
      for (const PhysicalLaunch& launch : launches) work += concat(' ', describe(launch));
      problems = find_differences(expected, run(logical, kernel, launches, work), logical);
      problems += find_leftovers(gpu_.download<device::Job>(stream_, job_, 1)[0]);
      if (!problems.empty()) problems = concat('\n', work, ": ", problems);
    }
    gpu_.clear(stream_, job_, sizeof(device::Job));
    gpu_.wait(stream_, "clearing the job");
    gpu_.unload(module);
    return problems;
  }

  void fill_address_table(CUmodule module, const std::vector<std::string>& variables) {
    if (variables.empty()) return;
    std::vector<std::uint64_t> addresses;
    addresses.reserve(variables.size());
    for (const std::string& name : variables) addresses.push_back(gpu_.variable(original_, name).address);
    gpu_.upload(stream_, gpu_.variable(module, std::string(rewrite::kAddressTable)).address, addresses.data(),
                addresses.size() * sizeof(std::uint64_t));
  }

  Words run(const Case& logical, CUfunction kernel, const std::vector<PhysicalLaunch>& launches,
            const std::string& work) {
    gpu_.clear(stream_, out_, logical.output_words() * sizeof(std::uint32_t));
    gpu_.upload(stream_, totals_.address, first_totals_.data(), totals_.bytes);
    for (const PhysicalLaunch& launch : launches) gpu_.launch(stream_, kernel, launch, out_, logical.number);
    gpu_.wait(stream_, concat("seed ", seed_, ", ", work, '\n', logical.ptx));
    Words words = gpu_.download<std::uint32_t>(stream_, out_, logical.output_words());
    const Words totals = gpu_.download<std::uint32_t>(stream_, totals_.address, first_totals_.size());
    words.insert(words.end(), totals.begin(), totals.end());
    return words;
  }

  CudaDevice& gpu_;
  CUstream stream_ = gpu_.make_stream();
  CUdeviceptr out_ = gpu_.allocate(kMaxOutputWords * sizeof(std::uint32_t));
  CUdeviceptr job_ = gpu_.allocate(sizeof(device::Job));
  CUdeviceptr shares_ = gpu_.allocate(sizeof(device::ShareTable));
  std::uint64_t seed_ = 0;
  CUmodule original_ = nullptr;
  CudaDevice::Variable totals_;
  Words first_totals_;
};

TEST(GeneratedKernels, EveryAllowedVariantMatchesTheOriginal) {
  CudaDevice* gpu = CudaDevice::find();
  if (!gpu) GTEST_SKIP() << "no CUDA driver or GPU";
  const std::vector<Compiled> cases = compile_cases(*gpu, seed_count(200));

  Bench bench(*gpu);
  std::map<std::string, int> compared;
  int failures = 0;
  for (std::size_t seed = 0; seed < cases.size() && failures < kMaxFailures; ++seed) {
    const Case& logical = cases[seed].logical;
    SCOPED_TRACE(concat("seed ", seed, ", grid ", describe(logical.grid), " of ", describe(logical.block)));
    ASSERT_LE(logical.output_words(), kMaxOutputWords);
    const std::string problems = bench.compare(cases[seed], seed);
    if (!problems.empty()) ADD_FAILURE() << problems << '\n' << (failures++ == 0 ? logical.ptx : "");
    for (const CompiledVariant& variant : cases[seed].variants) ++compared[variant.name()];
  }
  for (const auto& [name, count] : compared) std::printf("%s: %d kernels\n", name.c_str(), count);
  EXPECT_EQ(compared.size(), image::is_patchable(gpu->architecture()) ? 5U : 3U);
}

}  // namespace
}  // namespace elastic::gpu_test
