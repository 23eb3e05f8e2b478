// dump_code FILE FOLDER: for each kernel of the file that has an instruction of a new shape, writes N.cubin with only
// that kernel, and N.txt with what the decoder makes of it. Its patched forms go to N.slice.cubin and N.loop.cubin.

#include <fstream>
#include <iostream>
#include <set>

#include "image/image.h"
#include "sass/eligibility.h"
#include "sass/patch.h"
#include "sass/write_cubin.h"
#include "support/text.h"

namespace elastic::sass {
namespace {

void print(std::ostream& out, std::span<const Operand> operands) {
  for (const Operand& operand : operands) operand.for_each_register([&](Register reg) { out << reg << ' '; });
  out << '|';
}

/// A line for each instruction: its name, then what it writes and reads.
void print(std::ostream& out, const Decoder& decoder, const Kernel& kernel) {
  for (const Word word : kernel.code) {
    const std::optional<Instruction> instruction = decoder.decode(word);
    out << (instruction ? instruction->operation->name : "?") << '|';
    if (instruction) {
      print(out, instruction->writes);
      if (instruction->guard.count != 0) out << instruction->guard.first << ' ';
      print(out, instruction->reads);
    }
    out << '\n';
  }
}

class Dumper {
 public:
  explicit Dumper(std::string folder) : folder_(std::move(folder)) {}

  void add(const Cubin& cubin, const Kernel& kernel) {
    const std::size_t known = shapes_.size();
    // Without the third source, and predicates.
    for (const Word word : kernel.code) shapes_.insert(word[{0, 12}] | word[{72, 9}] << 12 | word[{90, 2}] << 21);
    if (shapes_.size() == known) return;
    const std::string stem = concat(folder_, '/', count_++);
    std::ofstream(stem + ".cubin") << write_cubin(cubin, kernel, true).bytes;
    std::ofstream text(stem + ".txt");
    print(text, decoder_, kernel);
    const Survey found = survey(decoder_, kernel);
    const rewrite::Eligibility eligibility = judge(decoder_, cubin, kernel, found, true);
    for (const Mode mode : {Mode::slice, Mode::loop}) {
      if (!eligibility.allows(mode)) continue;
      std::ofstream(concat(stem, '.', name_of(mode), ".cubin"))
          << write_cubin(cubin, patch(decoder_, kernel, found, mode), true).bytes;
    }
  }

 private:
  const std::string folder_;
  const Decoder decoder_{*architecture_of(90)};
  std::set<std::uint64_t> shapes_;
  int count_ = 0;
};

}  // namespace
}  // namespace elastic::sass

int main(int argc, char** argv) try {
  using namespace elastic;
  if (argc != 3) return 2;
  sass::Dumper dumper(argv[2]);
  for (const auto images = image::read_file(argv[1]); const image::Image& image : *images) {
    if (image::machine_code_for(image.loaded, 90) == nullptr) continue;
    const Result<sass::Cubin> cubin = sass::Cubin::read(*image::cubin_for(image, 90));
    for (const std::string_view name : cubin->kernels()) dumper.add(*cubin, *cubin->kernel(name));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
