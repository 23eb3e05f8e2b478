#include "predict/device.h"

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "support/json_field.h"

namespace elastic::predict {
namespace {

constexpr unsigned kVersion = 1;

constexpr auto kCoefficients = std::to_array<std::pair<const char*, double Processor::*>>({
    {"units", &Processor::units},
    {"threads", &Processor::threads},
    {"cache_bytes", &Processor::cache_bytes},
    {"integer_per_second", &Processor::integer_per_second},
    {"fp32_per_second", &Processor::fp32_per_second},
    {"fp64_per_second", &Processor::fp64_per_second},
    {"special_per_second", &Processor::special_per_second},
    {"shared_accesses_per_second", &Processor::shared_accesses_per_second},
    {"atomics_per_second", &Processor::atomics_per_second},
    {"colliding_atomics_per_second", &Processor::colliding_atomics_per_second},
    {"gathers_per_second", &Processor::gathers_per_second},
    {"memory_bytes_per_second", &Processor::memory_bytes_per_second},
    {"cache_bytes_per_second", &Processor::cache_bytes_per_second},
    {"operation_seconds", &Processor::operation_seconds},
    {"load_seconds", &Processor::load_seconds},
    {"launch_seconds", &Processor::launch_seconds},
});

constexpr auto kLinkCoefficients = std::to_array<std::pair<const char*, double Gpu::*>>({
    {"transfer_bytes_per_second", &Gpu::transfer_bytes_per_second},
    {"transfer_seconds", &Gpu::transfer_seconds},
});

nlohmann::ordered_json describe(const Processor& processor) {
  nlohmann::ordered_json object = {{"name", processor.name}};
  for (const auto& [name, coefficient] : kCoefficients) object[name] = processor.*coefficient;
  if (processor.watts) {
    object["watts"] = *processor.watts;
    object["watts_are_estimated"] = processor.watts_are_estimated;
  }
  return object;
}

// The range keeps every product of a count and a coefficient finite.
double read_coefficient(const JsonField& json) { return json.amount_between(1e-20, 1e20); }

Processor read_processor(const JsonField& json) {
  Processor processor{.name = json["name"].text(),
                      .watts = json["watts"].maybe(read_coefficient),
                      .watts_are_estimated = json["watts_are_estimated"].maybe(&JsonField::flag).value_or(false)};
  for (const auto& [name, coefficient] : kCoefficients) processor.*coefficient = read_coefficient(json[name]);
  return processor;
}

Gpu read_gpu(const JsonField& json) {
  Gpu gpu{read_processor(json)};
  for (const auto& [name, coefficient] : kLinkCoefficients) gpu.*coefficient = read_coefficient(json[name]);
  return gpu;
}

}  // namespace

std::string to_json(const Device& device) {
  nlohmann::ordered_json document = {{"format", "elastic-device"}, {"version", kVersion}};
  if (device.gpu) {
    document["gpu"] = describe(*device.gpu);
    for (const auto& [name, coefficient] : kLinkCoefficients) document["gpu"][name] = *device.gpu.*coefficient;
  }
  document["host"] = describe(device.host);
  return document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

Result<Device> device_from_json(std::string_view text) {
  Device device;
  const Result<> read = read_document(text, "device", kVersion, [&](const JsonField& json) {
    device = {json["gpu"].maybe(read_gpu), read_processor(json["host"])};
  });
  if (!read) return read.error();
  return device;
}

Result<Device> read_device(const std::string& path) { return read_json_file(path, device_from_json); }

}  // namespace elastic::predict
