#include "report/report.h"

#include <gmock/gmock.h>

namespace elastic::report {
namespace {

using testing::HasSubstr;

std::string json_of(const Kernel& kernel) { return to_json({"auto", {kernel}}); }

TEST(Report, WithoutKernelsHasAnEmptyList) {
  EXPECT_THAT(to_json({"off"}), testing::AllOf(testing::StartsWith("{\n  \"version\": 1,\n  \"policy\": \"off\",\n"),
                                               testing::EndsWith("\"kernels\": [],\n  \"timeline\": null\n}\n")));
}

TEST(Report, GivesEveryFieldOfAKernel) {
  std::string json = json_of({.name = "_Z5triadPf",
                              .launches = {1, 5'000'000'000, 3, 4},
                              .occupancy = Occupancy{Source::cupti, 6, 0.75, "registers", 40, 1024, 256},
                              .share = Share{66, 0.5, 0.25},
                              .streams = {13, 14},
                              .load = Load{0.5, 0.25, 0.75}});
  std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
  EXPECT_THAT(
      json,
      HasSubstr(R"({"name":"_Z5triadPf","reason":"","remedy":"","route":null,)"
                R"("launches":{"native":1,"loop":5000000000,"slice":3,"partition":4,"priority":0},"gpu_seconds":null,)"
                R"("occupancy":{"source":"cupti","blocks_per_sm":6,"fraction":0.75,)"
                R"("limited_by":"registers","registers":40,"shared_bytes":1024,"block_threads":256},)"
                R"("load":{"warps":0.5,"issue":0.25,"memory":0.75},)"
                R"("share":{"sms":66,"of_each_sm":0.5,"of_gpu":0.25},"streams":[13,14])"));
}

TEST(Report, WhatWasNotMeasuredIsNull) {
  EXPECT_THAT(json_of({}), testing::AllOf(HasSubstr(R"("occupancy": null)"), HasSubstr(R"("share": null)")));
}

TEST(Report, TheReasonJoinsTheVerdictAndTheLastLaunchWithoutRepeating) {
  const auto reason = [](const char* missing_modes, Reason last) {
    return json_of({.missing_modes = missing_modes, .last_reason = last});
  };
  EXPECT_THAT(reason("", Reason::alone), HasSubstr(R"("reason": "its stream was alone")"));
  EXPECT_THAT(reason("uses clusters", Reason::none), HasSubstr(R"("reason": "uses clusters")"));
  EXPECT_THAT(reason("uses clusters", Reason::clusters), HasSubstr(R"("reason": "uses clusters")"));
  EXPECT_THAT(reason("uses clusters", Reason::alone), HasSubstr(R"("reason": "uses clusters; its stream was alone")"));
}

TEST(Report, AnyNameIsValidJson) {
  EXPECT_THAT(json_of({.name = "a\"b\\c\n\x1b"}), HasSubstr(R"("name": "a\"b\\c\n\u001b")"));
  EXPECT_THAT(json_of({.name = "\xC3\xA9 \xFF"}), HasSubstr("\"name\": \"\xC3\xA9 \xEF\xBF\xBD\""));
}

}  // namespace
}  // namespace elastic::report
