#include <gmock/gmock.h>

#include <set>

#include "predict/inputs.h"
#include "predict/roofline.h"
#include "tests/predict/subjects.h"

namespace elastic::predict::test {
namespace {

using testing::HasSubstr;

std::string error_after_replacing(std::string_view old, std::string_view by) {
  std::string text = to_json(made_up_device());
  const Result<Device> device = device_from_json(text.replace(text.find(old), old.size(), by));
  return device ? "" : device.error().message;
}

TEST(DeviceFile, KeepsEverything) {
  Device device = made_up_device();
  device.host.watts = 150;
  device.host.watts_are_estimated = true;
  const Device read = *device_from_json(to_json(device));
  EXPECT_EQ(to_json(read), to_json(device));
  EXPECT_EQ(read.gpu->transfer_seconds, 1e-5);
  EXPECT_TRUE(read.host.watts_are_estimated);
  EXPECT_FALSE(device_from_json(to_json({.host = device.host}))->gpu);
}

TEST(DeviceFile, NamesWhatIsWrong) {
  EXPECT_THAT(error_after_replacing("elastic-device", "elastic-model"), HasSubstr("not a device file"));
  EXPECT_THAT(error_after_replacing("\"version\": 1", "\"version\": 2"), HasSubstr("version 1"));
  EXPECT_THAT(error_after_replacing("\"units\": 32.0", "\"units\": 0"), HasSubstr("gpu.units"));
  EXPECT_THAT(error_after_replacing("transfer_seconds", "other"), HasSubstr("gpu.transfer_seconds"));
  EXPECT_THAT(error_after_replacing("\"host\"", "\"guest\""), HasSubstr("host is missing"));
  EXPECT_THAT(error_after_replacing("}", ""), HasSubstr("cut short"));
}

Features repeated(std::string_view code, std::uint32_t blocks) {
  const Launch launch{{blocks, 1, 1}, {256, 1, 1}, {{}, argument_of(1000)}};
  return features_of(concat("mov.u32 %r1, 0; mov.u32 %r8, %i; again:", code,
                            "add.s32 %r1, %r1, 1; setp.lt.s32 %p1, %r1, %n; @%p1 bra again;"),
                     launch);
}

TEST(Roofline, FindsEachBottleneck) {
  const Gpu gpu = *made_up_device().gpu;
  const GpuSeconds arithmetic = seconds_on(gpu, repeated(kMark, 4096));
  EXPECT_EQ(arithmetic.bottleneck(), Bottleneck::arithmetic);
  EXPECT_GT(arithmetic.useful_share, 0.95);

  const GpuSeconds memory = seconds_on(gpu, features_of(load_word("%i"), {{1 << 20, 1, 1}, {256, 1, 1}}));
  EXPECT_EQ(memory.bottleneck(), Bottleneck::memory);
  EXPECT_DOUBLE_EQ(memory.memory, 4.0 * (1 << 28) / gpu.memory_bytes_per_second);
  EXPECT_LT(memory.useful_share, 0.6);

  const GpuSeconds latency = seconds_on(gpu, repeated(load_word("%r8"), 2));
  EXPECT_EQ(latency.bottleneck(), Bottleneck::latency);
  EXPECT_LE(latency.useful_share, 2 / gpu.units);
}

TEST(Roofline, ATableStaysInTheCacheBesideALargeStream) {
  const Gpu gpu = *made_up_device().gpu;
  const Launch launch{{65536, 1, 1}, {256, 1, 1}};
  const auto memory_seconds = [&](std::string_view mask) {
    return seconds_on(gpu,
                      features_of(concat(load_word("%i"), "and.b32 %r2, %r8, ", mask, ";", load_word("%r2")), launch))
        .memory;
  };
  const double stream = seconds_on(gpu, features_of(load_word("%i"), launch)).memory;
  EXPECT_NEAR(memory_seconds("4095"), stream, 0.01 * stream);
  EXPECT_GT(memory_seconds("67108863"), 10 * stream);
}

TEST(Inputs, EachHasANameOfItsOwn) {
  const Device device = made_up_device();
  const Features features = repeated(kMark, 64);
  const auto distinct = [](const auto& names) { return std::set(names.begin(), names.end()).size(); };
  EXPECT_EQ(kernel_inputs(features, *device.gpu, device.host).size(), distinct(kernel_input_names()));
  EXPECT_EQ(pair_inputs(features, features, *device.gpu).size(), distinct(pair_input_names()));
}

TEST(Inputs, FollowTheHardware) {
  const auto speedup_on = [](const Device& device) {
    const auto place = std::ranges::find(kernel_input_names(), "roofline_speedup") - kernel_input_names().begin();
    return kernel_inputs(features_of(load_word("%i"), {{1 << 20, 1, 1}, {256, 1, 1}}), *device.gpu, device.host)[place];
  };
  Device device = made_up_device();
  EXPECT_LT(speedup_on(device), 1);
  device.gpu->transfer_bytes_per_second *= 100;
  EXPECT_GT(speedup_on(device), 2);
}

}  // namespace
}  // namespace elastic::predict::test
