#include "gpu_code.h"

#include "image/image.h"
#include "or_throw.h"
#include "ptx/parse.h"

asm(".pushsection .rodata\n.balign 16\ndataset_code:\n.incbin \"" DATASET_FAT_BINARY
    "\"\ndataset_code_end:\n.popsection");
extern "C" [[gnu::visibility("hidden")]] const char dataset_code[], dataset_code_end[];

namespace dataset {
namespace {

namespace predict = elastic::predict;

/// The same for every GPU, so that tables can be made again from the rows alone.
constexpr std::uint32_t kArchitecture = 90;

elastic::ptx::Module read_module() {
  const elastic::image::Image image = or_throw(elastic::image::read_bytes(fat_binary()));
  return or_throw(elastic::ptx::parse(or_throw(elastic::image::ptx_for(image, kArchitecture)).at(0).text));
}

predict::FeatureFinder& finder() {
  static const elastic::ptx::Module kModule = read_module();
  static predict::FeatureFinder instance(kModule);
  return instance;
}

predict::Launch launch_of(const Job& job, std::vector<predict::Argument> arguments = {}) {
  return {{job.blocks(), 1, 1}, {kBlockThreads, 1, 1}, std::move(arguments)};
}

}  // namespace

std::string_view fat_binary() { return {dataset_code, dataset_code_end}; }

predict::Features features_of(const Job& job) {
  std::vector arguments(3, predict::argument_of(std::uint64_t{1} << 40));
  for (const Word number : job.numbers()) arguments.push_back(predict::argument_of(number));
  return or_throw(finder().features_of(job.kernel->name, launch_of(job, std::move(arguments))));
}

double intensity_of(const Job& job) { return finder().intensity_of(job.kernel->name, launch_of(job)); }

}  // namespace dataset
