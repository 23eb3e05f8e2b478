#pragma once

#include <stdexcept>
#include <string_view>

#include "predict/device.h"
#include "predict/features.h"
#include "tests/ptx/kernel_text.h"

namespace elastic::predict::test {

inline constexpr double kThreads = 64 * 256;

/// 64 blocks of 256 threads. The pointer is not given.
inline Launch launch_with(std::uint32_t count) { return {{64, 1, 1}, {256, 1, 1}, {{}, argument_of(count)}}; }

/// The code finds what kernel_around gives it, its thread's number in %i and the number of threads in %all.
inline Features features_of(std::string_view code, const Launch& launch = launch_with(0), std::string_view items = "") {
  const ptx::Module module = ptx::test::module_of(concat(items, ptx::test::kernel_around(concat(R"(
    .reg .b32 %i, %all, %b, %w, %g; .reg .f32 %f<4>; .reg .f64 %d<4>;
    mov.u32 %b, %ctaid.x; mov.u32 %w, %ntid.x; mov.u32 %g, %nctaid.x;
    mad.lo.s32 %i, %b, %w, %t; mul.lo.s32 %all, %w, %g;)",
                                                                                                code))));
  const Result<Features> features = FeatureFinder(module).features_of("k", launch);
  if (!features) throw std::runtime_error(features.error().message);
  return *features;
}

/// Tests mark the place whose visits they count with this.
inline constexpr std::string_view kMark = "fma.rn.f32 %f1, %f1, %f1, %f1;";
inline double marks_per_thread(const Features& features) { return features.executed[Pipe::fp32] / features.threads; }
inline double marks_per_warp(const Features& features) { return features.issued[Pipe::fp32] / features.warps; }

/// Loads the word whose index is in that register into %r8.
inline std::string load_word(std::string_view index) {
  return concat("mul.wide.u32 %rd1, ", index, ", 4; add.s64 %rd2, %ptr, %rd1; ld.global.u32 %r8, [%rd2];");
}

/// Round numbers that describe no real machine.
inline Device made_up_device() {
  const Processor host{"made-up CPU", 10,  10,  1e7,  1e11, 1e11, 5e10, 1e10, 1e11,
                       1e9,           1e8, 1e9, 1e11, 1e12, 1e-9, 1e-7, 1e-6};
  const Processor gpu{"made-up GPU", 32,  65536, 1e7,  1e13, 1e13, 1e12, 1e12, 1e12,
                      1e11,          1e9, 1e10,  1e12, 4e12, 1e-9, 1e-7, 1e-6, 300};
  return {Gpu{gpu, 1e10, 1e-5}, host};
}

}  // namespace elastic::predict::test
