#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "image/image.h"
#include "image/ptx_text.h"

namespace {

using namespace elastic;

void check_error(const Error& error) {
  if (error.message.empty() || error.message.find('\n') != std::string::npos) std::abort();
}

void check_image(const image::Image& image) {
  for (const std::uint32_t architecture : {86, 90, 103}) {
    const auto sources = image::ptx_for(image, architecture);
    if (!sources) return check_error(sources.error());
    for (const image::PtxSource& source : *sources) {
      if (!image::target_of(source.text)) std::abort();
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const auto images = image::read_file_contents({data, size});
  if (images) {
    for (const image::Image& image : *images) check_image(image);
  } else {
    check_error(images.error());
  }
  // This reads less than a file's reader does, and so accepts more.
  if (const auto image = image::read_bytes({data, size})) check_image(*image);
  return 0;
}
