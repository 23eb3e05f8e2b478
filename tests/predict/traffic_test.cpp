#include <gtest/gtest.h>

#include "tests/predict/subjects.h"

namespace elastic::predict::test {
namespace {

std::string fetch_at(std::string_view index) {
  return concat("tex.1d.v4.u32.s32 {%r1, %r2, %r3, %r4}, [%ptr, {", index, "}]; add.s32 %r5, %r5, %r1;");
}

TEST(Textures, AFetchByIndexIsLikeALoad) {
  const Features features = features_of(fetch_at("%i"));
  EXPECT_EQ(features.contiguous_accesses, kThreads);
  EXPECT_EQ(features.sector_bytes, 4 * kThreads);
  EXPECT_NEAR(features.footprint_bytes, 4 * kThreads, 256);
  EXPECT_EQ(features_of(fetch_at("%b")).broadcast_accesses, kThreads);

  const Features gather = features_of(load_word("%i") + fetch_at("%r8"));
  EXPECT_EQ(gather.scattered_accesses, kThreads);
  EXPECT_EQ(gather.load_depth, 2);
}

TEST(Textures, ATexelHasTheChannelsThatAreRead) {
  EXPECT_EQ(features_of(fetch_at("%i") + "mad.lo.s32 %r5, %r2, %r3, %r4;").loaded_bytes, 16 * kThreads);
  const std::string sparse =
      "tex.2d.v4.u32.f32 {%r1, %r2, %r3, %r4}|%p1, [%ptr, {%f1, %f2}]; selp.b32 %r5, %r1, 0, %p1;";
  EXPECT_EQ(features_of(sparse).loaded_bytes, 4 * kThreads);
}

TEST(Textures, AStencilReadsItsImageOnce) {
  const std::string fetch = "tex.2d.v4.u32.f32 {%r1, %r2, %r3, %r4}, [%ptr, {%f1, %f2}]; add.s32 %r5, %r5, %r1;";
  const Features features = features_of(concat(fetch, fetch, fetch), {{64, 64, 1}, {16, 16, 1}});
  EXPECT_EQ(features.loaded_bytes, 12 * features.threads);
  EXPECT_EQ(features.contiguous_accesses, 3 * features.threads);
  EXPECT_NEAR(features.footprint_bytes / features.threads, 4, 0.2);
}

TEST(Surfaces, ARowIsIndexedByBytes) {
  const Features features = features_of("shl.b32 %r1, %i, 3; sust.b.1d.v2.b32.trap [%ptr, {%r1}], {%r2, %r3};");
  EXPECT_EQ(features.stored_bytes, 8 * kThreads);
  EXPECT_EQ(features.sector_bytes, 8 * kThreads);
}

TEST(Surfaces, EachThreadHasItsOwnTexelOfAnImage) {
  const Features features = features_of("suld.b.2d.b32.trap {%r1}, [%ptr, {%t, %b}];");
  EXPECT_EQ(features.contiguous_accesses, kThreads);
  EXPECT_NEAR(features.footprint_bytes, 4 * kThreads, 256);
  EXPECT_EQ(features_of("sured.b.add.1d.u32.trap [%ptr, {%n}], %r1;").atomics, kThreads);
}

TEST(Copies, EachThreadBringsItsFewBytes) {
  const Features features =
      features_of("mad.wide.u32 %rd1, %i, 16, %ptr; cp.async.cg.shared.global [%r1], [%rd1], 16;");
  EXPECT_EQ(features.loaded_bytes, 16 * kThreads);
  EXPECT_EQ(features.sector_bytes, 16 * kThreads);
}

Features copied_by_first_thread(std::string_view copy, const Launch& launch = launch_with(4096)) {
  return features_of(concat("mad.wide.u32 %rd1, %b, %n, %ptr; setp.eq.s32 %p1, %t, 0; @%p1 ", copy), launch);
}

constexpr std::string_view kBulkIn =
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r1], [%rd1], %n, [%r2];";

TEST(Copies, ABulkCopyMovesItsSize) {
  const Features in = copied_by_first_thread(kBulkIn);
  EXPECT_EQ(in.loaded_bytes, 64 * 4096);
  EXPECT_EQ(in.sector_bytes, 64 * 4096);
  EXPECT_EQ(in.footprint_bytes, 64 * 4096);

  const Features out = copied_by_first_thread("cp.async.bulk.global.shared::cta.bulk_group [%rd1], [%r1], %n;");
  EXPECT_EQ(out.loaded_bytes, 0);
  EXPECT_EQ(out.stored_bytes, 64 * 4096);
}

TEST(Copies, AnElectedThreadCopiesOnce) {
  for (const std::string_view choice :
       {"setp.ge.u32 %p2, %t, 32; @%p2 bra done; elect.sync _|%p1, -1;",
        "shr.u32 %r3, %t, 5; shfl.sync.idx.b32 %r4|%p2, %r3, 0, 31, -1; setp.ne.u32 %p2, %r4, 0; @%p2 bra done;"
        "elect.sync %r5|%p1, -1;"}) {
    const Features features =
        features_of(concat("mad.wide.u32 %rd1, %b, %n, %ptr;", choice, "@%p1 ", kBulkIn, "done:"), launch_with(4096));
    EXPECT_EQ(features.loaded_bytes, 64 * 4096) << choice;
    EXPECT_EQ(features.sector_bytes, 64 * 4096) << choice;
  }
}

TEST(Copies, ATableThatEveryBlockCopiesIsThereOnce) {
  const Features features =
      features_of(concat("mov.u64 %rd1, %ptr; setp.eq.s32 %p1, %t, 0; @%p1 ", kBulkIn), launch_with(4096));
  EXPECT_EQ(features.loaded_bytes, 64 * 4096);
  EXPECT_NEAR(features.transfer_bytes, 4096, 2048);
}

TEST(Copies, ASizeThatIsNotGivenIsNotTheNumberOfThreads) {
  EXPECT_EQ(copied_by_first_thread(kBulkIn, {{64, 1, 1}, {256, 1, 1}}).loaded_bytes, 64 * 1024);
}

TEST(Copies, APrefetchOrACopyWithinAClusterMovesNothingMore) {
  EXPECT_EQ(copied_by_first_thread("cp.async.bulk.prefetch.L2.global [%rd1], %n;").sector_bytes, 0);
  EXPECT_EQ(copied_by_first_thread("cp.async.bulk.shared::cluster.shared::cta [%r1], [%r2], %n, [%r3];").sector_bytes,
            0);
}

constexpr double kWarps = kThreads / 32;

/// Each warp has its own 16 KiB at %rd1.
Features moved_by_each_warp(std::string_view move) {
  return features_of(concat("shr.u32 %r1, %i, 5; mad.wide.u32 %rd1, %r1, 16384, %ptr; wmma.", move), launch_with(64));
}

TEST(Fragments, AWarpMovesItsMatrixOnce) {
  for (const auto& [matrix, bytes] : {std::pair{"a.sync.aligned.row.m16n16k16.global.f16", 512},
                                      {"a.sync.aligned.col.m32n8k16.global.bf16", 1024},
                                      {"b.sync.aligned.row.m32n8k16.s8", 128},
                                      {"b.sync.aligned.col.m16n16k8.tf32", 512},
                                      {"a.sync.aligned.row.m8n8k4.f64", 256},
                                      {"a.sync.aligned.row.m8n8k32.u4", 128},
                                      {"b.sync.aligned.col.m8n8k128.b1", 128},
                                      {"c.sync.aligned.row.m8n32k16.f32", 1024}}) {
    const Features features = moved_by_each_warp(concat("load.", matrix, " {%r2, %r3}, [%rd1];"));
    EXPECT_EQ(features.loaded_bytes, bytes * kWarps) << matrix;
    EXPECT_EQ(features.sector_bytes, bytes * kWarps) << matrix;
    EXPECT_EQ(features.footprint_bytes, bytes * kWarps) << matrix;
  }
  const Features out = moved_by_each_warp("store.d.sync.aligned.row.m16n16k16.global.f32 [%rd1], {%f1, %f2}, %n;");
  EXPECT_EQ(out.loaded_bytes, 0);
  EXPECT_EQ(out.stored_bytes, 1024 * kWarps);
}

TEST(Fragments, ALineShorterThanASectorMovesAllOfIt) {
  const auto sector_bytes = [](std::string_view layout) {
    return moved_by_each_warp(concat("load.a.sync.aligned", layout, ".m32n8k16.s8 {%r2}, [%rd1], %n;")).sector_bytes;
  };
  EXPECT_EQ(sector_bytes(".row"), 32 * 32 * kWarps);
  EXPECT_EQ(sector_bytes(".col"), 16 * 32 * kWarps);
}

TEST(Fragments, OneInSharedMemoryMovesNoBytes) {
  const Features features = moved_by_each_warp("load.a.sync.aligned.row.m16n16k16.shared.f16 {%r2}, [%r1], 16;");
  EXPECT_EQ(features.sector_bytes, 0);
  EXPECT_EQ(features.shared_passes, 4 * kWarps);
  const Features generic =
      features_of("cvta.shared.u64 %rd1, %rd2; wmma.store.d.sync.aligned.row.m16n16k16.f32 [%rd1], {%f1}, 16;");
  EXPECT_EQ(generic.sector_bytes, 0);
}

}  // namespace
}  // namespace elastic::predict::test
