#include "tests/property/generator.h"

#include "support/text.h"
#include "tests/property/generator_body.h"
#include "tests/property/id_condition.h"

namespace elastic::property {
namespace {

constexpr std::string_view kState = R"(
.global .align 4 .u32 totals[4] = {7, 0, 5, 1};
.global .align 4 .u32 lookup[4] = {11, 222, 3333, 44444};
.global .align 8 .u64 lookup_pointer = generic(lookup);
.const .align 4 .u32 factors[4] = {3, 17, 257, 65537};

.func (.param .b32 sum) descend(.param .b32 depth) {
  .reg .b32 %depth, %sum, %id;
  .reg .pred %p;
  ld.param.b32 %depth, [depth];
  mov.u32 %sum, %nctaid.y;
  setp.eq.u32 %p, %depth, 0;
  @%p bra BOTTOM;
  sub.u32 %depth, %depth, 1;
  { .param .b32 argument; .param .b32 result;
    st.param.b32 [argument], %depth; call (result), descend, (argument); ld.param.b32 %sum, [result]; }
BOTTOM:
  mov.u32 %id, %ctaid.x;
  mad.lo.u32 %sum, %sum, 5, %id;
  st.param.b32 [sum], %sum;
  ret;
}
)";

Features choose_features(Random& random, std::uint32_t architecture) {
  Features features{.architecture = architecture, .reuses_registers = random.one_in(3), .recursion = random.one_in(4)};
  if (random.one_in(4)) return features;
  features.barriers = !random.one_in(3);
  features.shared_memory = features.barriers && !random.one_in(4);
  features.warp_operations = !features.barriers || random.one_in(2);
  features.widest_return = random.pick({Spread::block, Spread::thread, Spread::thread});
  return features;
}

}  // namespace

Case generate(std::uint64_t seed, std::uint32_t architecture) {
  Random random(seed);
  Case generated{
      .grid = random.pick<device::Extent>({{7}, {13}, {3, 4}, {1, 9}, {2, 3, 2}, {3, 1, 3}}),
      .block = random.pick<device::Extent>({{1}, {7}, {32}, {33}, {64}, {80}, {32, 2}, {16, 3}, {5, 3, 3}, {32, 1, 2}}),
      .number = random.next()};
  const Features features = choose_features(random, architecture);

  std::string declarations(kState);
  if (features.shared_memory && random.one_in(2)) {
    declarations += ".extern .shared .align 4 .b8 tile[];\n";
    generated.dynamic_shared_bytes = static_cast<std::uint32_t>(generated.block.size() * sizeof(std::uint32_t));
  } else if (features.shared_memory) {
    declarations += concat(".shared .align 4 .u32 tile[", generated.block.size(), "];\n");
  }
  std::vector<Callee> callees;
  for (std::uint32_t count = random.below(3); callees.size() < count;) {
    const Callee callee{concat("callee", callees.size()), random.pick({Spread::block, Spread::warp, Spread::thread}),
                        random.one_in(3)};
    declarations += write_callee(random, features, callees, callee);
    callees.push_back(callee);
  }
  generated.ptx = module_text(declarations, write_kernel_body(random, features, callees), architecture);
  return generated;
}

Case generate_guarded_vote(std::uint64_t seed) {
  Random random(seed);
  const std::string body = write_id_condition(random) + R"(
  @%p ret;
  vote.sync.ballot.b32 %a, !%p, 0xffffffff;
  st.global.u32 [%mine], %a;)";
  return {.ptx = module_text("", body),
          .grid = {3},
          .block = random.pick<device::Extent>({{96}, {72}, {48}, {64, 2}, {32, 1, 2}, {48, 2}, {16, 4}})};
}

}  // namespace elastic::property
