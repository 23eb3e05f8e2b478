#include "tests/property/counting.h"

#include "support/text.h"
#include "tests/property/case.h"

namespace elastic::property {
namespace {

constexpr std::string_view kPassBlockOn = R"(
  mov.u32 %c, tile;
  mad.lo.u32 %a, %thread, 4, %c;
  st.shared.u32 [%a], %block;
  bar.sync 0;
)";

constexpr std::string_view kDelay = R"(
  .reg .b64 %now, %deadline;
  mov.u64 %deadline, %clock64;
  add.u64 %deadline, %deadline, %number;
DELAY:
  mov.u64 %now, %clock64;
  setp.lt.u64 %p, %now, %deadline;
  @%p bra DELAY;
)";

constexpr std::string_view kReceiveBlock = R"(
  sub.u32 %a, %threads, %thread;
  mad.lo.u32 %a, %a, 4, %c;
  ld.shared.u32 %block, [%a+-4];
)";

constexpr std::string_view kCount = R"(
  mad.wide.u32 %address, %block, 4, %out;
  add.u32 %a, %thread, 1;
  red.global.add.u32 [%address], %a;
  ret;
)";

}  // namespace

std::string counting_module(bool through_shared_memory) {
  if (!through_shared_memory) return module_text("", concat(kDelay, kCount));
  return module_text(".extern .shared .align 4 .b8 tile[];", concat(kPassBlockOn, kDelay, kReceiveBlock, kCount));
}

std::string find_miscounts(std::span<const std::uint32_t> counts, std::uint64_t block_threads) {
  constexpr std::size_t kExamples = 8;
  const std::uint64_t once = block_threads * (block_threads + 1) / 2;
  std::size_t wrong = 0;
  std::string examples;
  for (std::size_t block = 0; block < counts.size(); ++block) {
    if (counts[block] != once && wrong++ < kExamples) examples += concat(" block ", block, " has ", counts[block], ';');
  }
  return wrong == 0 ? "" : concat(wrong, " of ", counts.size(), " blocks did not count ", once, ':', examples);
}

}  // namespace elastic::property
