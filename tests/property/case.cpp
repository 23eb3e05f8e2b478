#include "tests/property/case.h"

#include <cstdlib>

#include "support/text.h"

namespace elastic::property {

std::string_view read_ids() {
  return R"(
  .reg .b32 %a, %b, %c, %thread, %threads, %block, %blocks, %t<3>, %nt<3>, %cta<3>, %ncta<3>;
  .reg .b64 %address;
  .reg .pred %p, %q;
  mov.u32 %t0, %tid.x; mov.u32 %t1, %tid.y; mov.u32 %t2, %tid.z;
  mov.u32 %nt0, %ntid.x; mov.u32 %nt1, %ntid.y; mov.u32 %nt2, %ntid.z;
  mov.u32 %cta0, %ctaid.x; mov.u32 %cta1, %ctaid.y; mov.u32 %cta2, %ctaid.z;
  mov.u32 %ncta0, %nctaid.x; mov.u32 %ncta1, %nctaid.y; mov.u32 %ncta2, %nctaid.z;
  mad.lo.u32 %a, %t2, %nt1, %t1; mad.lo.u32 %thread, %a, %nt0, %t0;
  mul.lo.u32 %threads, %nt0, %nt1; mul.lo.u32 %threads, %threads, %nt2;
  mad.lo.u32 %block, %cta2, %ncta1, %cta1; mad.lo.u32 %block, %block, %ncta0, %cta0;
  mul.lo.u32 %blocks, %ncta0, %ncta1; mul.lo.u32 %blocks, %blocks, %ncta2;
)";
}

std::string_view find_own_word() {
  static_assert(Case::kCommonWords == 4);
  return R"(
  .reg .b64 %mine;
  mad.lo.u32 %a, %block, %threads, %thread; add.u32 %a, %a, 4; mad.wide.u32 %mine, %a, 4, %out;
)";
}

std::string module_text(std::string_view declarations, std::string_view body, std::uint32_t architecture) {
  return concat(".version 8.0\n.target sm_", architecture, "\n.address_size 64\n", declarations, "\n.visible .entry ",
                kKernelName, R"((.param .u64 out, .param .u64 number) {
  .reg .b64 %out, %number;
  ld.param.u64 %out, [out]; cvta.to.global.u64 %out, %out; ld.param.u64 %number, [number];)",
                read_ids(), find_own_word(), body, "\n}\n");
}

std::string describe(device::Extent extent) { return concat(extent.x, 'x', extent.y, 'x', extent.z); }

std::uint32_t seed_count(std::uint32_t usual) {
  const char* text = std::getenv("ELASTIC_TEST_SEEDS");
  const auto count = static_cast<std::uint32_t>(text ? std::strtoul(text, nullptr, 10) : 0);
  return count == 0 ? usual : count;
}

}  // namespace elastic::property
