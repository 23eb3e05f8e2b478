#include "rewrite/families.h"

#include <gtest/gtest.h>

namespace elastic::rewrite {
namespace {

using enum Confinable;

Confinable closed(std::string_view kernel, std::string_view library = {}) {
  return with_listing(refuse(Reason::no_ptx), kernel, library).confinable;
}

Confinable waiting(std::string_view kernel) {
  Verdict verdict = refuse(Reason::dependent_launch);
  verdict.is_seen_to_wait = true;
  return with_listing(verdict, kernel, "libcudnn.so.9").confinable;
}

TEST(Families, KernelsThatNeverWaitForALaterBlockMayAlwaysBeConfined) {
  EXPECT_EQ(closed("nvjet_sm90_tst_320x128_64x3_1x2_h_bz_coopB_NNT"), always);
  EXPECT_EQ(closed("sm90_xmma_fprop_implicit_gemm_f16f16_execute_segment_k_off_kernel__5x_cudnn"), always);
  EXPECT_EQ(closed("_ZN2at6native29vectorized_elementwise_kernelILi4EEEvi"), always);
  EXPECT_EQ(waiting("_ZN3cub6detail4scan16DeviceScanKernelIiEEvv"), always);
}

TEST(Families, OtherLibraryKernelsOnlyWithGridsThatCannotHaveABarrier) {
  EXPECT_EQ(closed("nvjet_sm90_hsh_64x64_64x13_1x2_h_bz_splitK_TNT"), large_grids);
  EXPECT_EQ(closed("sm90_xmma_wgrad_implicit_gemm_execute_segment_k_on_kernel__5x_cudnn"), large_grids);
  EXPECT_EQ(closed("_ZN5cudnn24bn_fw_tr_1C11_singlereadIfEEvv"), large_grids);
  EXPECT_EQ(closed("_Z18sgemm_largek_lds64v", "libcublasLt.so.13"), large_grids);
}

TEST(Families, TheRestStayUnlisted) {
  EXPECT_EQ(closed("_Z6my_ownPf", "libmine.so"), if_listed);
  EXPECT_EQ(waiting("_ZN2at6native8my_spinsEv"), if_listed);
  EXPECT_EQ(closed("my_cudnn_consumer"), if_listed);
  EXPECT_EQ(waiting("_ZN3cub6detail8for_each13static_kernelI4SpinEEvv"), if_listed);
  EXPECT_EQ(closed("_Z32ncclDevKernel_AllReduce_Sum_f32v", "libcudnn.so.9"), never);
}

TEST(Families, NoNameOverridesWhatTheCodeForbids) {
  Verdict verdict = refuse(Reason::launches_kernels);
  verdict.confinable = never;
  EXPECT_FALSE(with_listing(verdict, "_ZN3cub6detail6kernelEv").allows(Mode::partition));
}

}  // namespace
}  // namespace elastic::rewrite
