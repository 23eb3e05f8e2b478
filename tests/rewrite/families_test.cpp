#include "rewrite/families.h"

#include <gtest/gtest.h>

namespace elastic::rewrite {
namespace {

using enum Confinable;

constexpr std::string_view kTorch = "libtorch_cuda.so";
constexpr std::string_view kBlas = "libcublasLt.so.13";
constexpr std::string_view kDnn = "libcudnn_engines_precompiled.so.9";
constexpr std::string_view kElementwise = "_ZN2at6native29vectorized_elementwise_kernelILi4EEEvi";
constexpr std::string_view kProduct = "nvjet_sm90_tst_320x128_64x3_1x2_h_bz_coopB_NNT";
constexpr std::string_view kScan = "_ZN3cub6detail4scan16DeviceScanKernelIiEEvv";

Confinable closed(std::string_view kernel, std::string_view library) {
  return with_listing(refuse(Reason::no_ptx), kernel, library).confinable;
}

Confinable waiting(std::string_view kernel, std::string_view library) {
  Eligibility eligibility = refuse(Reason::dependent_launch);
  eligibility.is_seen_to_wait = true;
  return with_listing(eligibility, kernel, library).confinable;
}

TEST(Families, KernelsThatNeverWaitForALaterBlockMayAlwaysBeConfined) {
  EXPECT_EQ(closed(kProduct, kBlas), always);
  EXPECT_EQ(closed("sm90_xmma_fprop_implicit_gemm_f16f16_execute_segment_k_off_kernel__5x_cudnn", kDnn), always);
  EXPECT_EQ(closed(kElementwise, kTorch), always);
  EXPECT_EQ(closed("_ZN13pytorch_flash16flash_fwd_kernelIiEEvv", kTorch), always);
  EXPECT_EQ(waiting(kScan, kTorch), always);
}

TEST(Families, OtherLibraryKernelsOnlyWithGridsThatCannotHaveABarrier) {
  EXPECT_EQ(closed("nvjet_sm90_hsh_64x64_64x13_1x2_h_bz_splitK_TNT", kBlas), large_grids);
  EXPECT_EQ(closed("sm90_xmma_wgrad_implicit_gemm_execute_segment_k_on_kernel__5x_cudnn", kDnn), large_grids);
  EXPECT_EQ(closed("_ZN5cudnn24bn_fw_tr_1C11_singlereadIfEEvv", kDnn), large_grids);
  EXPECT_EQ(closed("_Z18sgemm_largek_lds64v", kBlas), large_grids);
}

TEST(Families, CudnnsAttentionOnlyLooksAsIfItWaited) {
  EXPECT_EQ(waiting("cudnn_generated_fort_native_sdpa_sm90_flash_fprop_wgmma_f16_knob_7_kernel0_0", kDnn), always);
  EXPECT_EQ(waiting("cudnn_generated_fort_native_sdpa_sm90_flash_bprop_wgmma_f16_knob_26_kernel0_0", kDnn), whole_gpu);
}

TEST(Families, TheMathLibrariesWaitForNoOtherLaunch) {
  for (const std::string_view library : {"libcufft.so.12", "libcusparse.so.12", "libcurand.so.10"})
    EXPECT_EQ(closed("_Z6kernelv", library), large_grids) << library;
  EXPECT_EQ(closed("_Z18geqr2_smem_domino_fastv", "libcusolver.so.12"), whole_gpu);
  EXPECT_EQ(waiting("_Z11getrf_pivotv", "libcusolver.so.12"), whole_gpu);
  EXPECT_EQ(closed("_Z6kernelv", "libcusolverMp.so.0"), if_listed);
}

TEST(Families, ANameCountsOnlyInItsOwnLibrary) {
  for (const std::string_view library : {"", "app", "my_extension.cpython-311-x86_64-linux-gnu.so", "libtorch_cuda",
                                         "libtorch_cuda_mine.so", "libcudnn_mine.so", "libcublas-mine.so.13"}) {
    for (const std::string_view kernel : {kElementwise, kProduct, kScan}) {
      EXPECT_EQ(closed(kernel, library), if_listed) << library;
      EXPECT_EQ(waiting(kernel, library), if_listed) << library;
    }
  }
  EXPECT_EQ(closed(kProduct, kTorch), if_listed);
}

TEST(Families, ElsewhereCubNeedsItsPtxAndNoCodeOfTheUsers) {
  constexpr std::string_view kSum =
      "_ZN3cub17CUB_300001_SM_9006detail4scan16DeviceScanKernelINS2_10policy_hubIiiijN4cuda3std3__44plusIvEEE10Policy10"
      "00EPiSC_NS0_13ScanTileStateIiLb1EEES9_NS0_8NullTypeEjiLb0ESF_EEvT0_T1_T2_iT3_T4_T5_";
  constexpr std::string_view kWithUsersOperator =
      "_ZN3cub17CUB_300001_SM_9006detail4scan16DeviceScanKernelINS2_10policy_hubIiiij2OpE10Policy1000EPiS8_NS0_13ScanTi"
      "leStateIiLb1EEES5_NS0_8NullTypeEjiLb0ESB_EEvT0_T1_T2_iT3_T4_T5_";
  constexpr std::string_view kWithFunctionPointer = "_ZN3cub17CUB_300001_SM_90016DeviceScanKernelIPFiiiEEEvT_";
  EXPECT_EQ(waiting(kSum, ""), always);
  EXPECT_EQ(closed(kSum, ""), if_listed);
  EXPECT_EQ(waiting("_ZN3cub17CUB_300001_SM_9008consumerEPi", ""), if_listed);
  EXPECT_EQ(waiting(kWithUsersOperator, ""), if_listed);
  EXPECT_EQ(waiting(kWithFunctionPointer, ""), if_listed);
}

TEST(Families, AWheelMayHaveRenamedTheLibrary) {
  EXPECT_EQ(closed(kProduct, "libcublasLt-f97bfc2c.so.13.1.0"), always);
  EXPECT_EQ(closed(kElementwise, "libtorch_cuda-0a1b2c3d-00ff00ff.so"), always);
}

TEST(Families, TheRestStayUnlisted) {
  EXPECT_EQ(closed("_Z6my_ownPf", kTorch), if_listed);
  EXPECT_EQ(waiting("_ZN2at6native5spinsEv", kTorch), if_listed);
  EXPECT_EQ(waiting(kProduct, kBlas), if_listed);
}

TEST(Families, ANameThatForbidsCountsEverywhere) {
  EXPECT_EQ(closed("_Z32ncclDevKernel_AllReduce_Sum_f32v", kDnn), never);
  EXPECT_EQ(closed("nvshmemi_barrier", ""), never);
}

TEST(Families, NoNameOverridesWhatTheCodeForbids) {
  Eligibility eligibility = refuse(Reason::launches_kernels);
  eligibility.confinable = never;
  EXPECT_FALSE(with_listing(eligibility, kScan, kTorch).allows(Mode::partition));
}

}  // namespace
}  // namespace elastic::rewrite
