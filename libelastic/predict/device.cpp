#include "predict/device.h"

#include <array>
#include <utility>

#include "predict/document.h"

namespace elastic::predict {
namespace {

constexpr int kVersion = 1;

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
Result<> read_number(const Json& document, const char* side, const char* name, double& number) {
  const Json& value = member(member(document, side), name);
  number = value.is_number() ? value.get<double>() : 0;
  if (number >= 1e-20 && number <= 1e20) return {};
  return Error{concat(side, '.', name, " must be a number between 1e-20 and 1e20")};
}

template <class Table, class Side>
Result<> read_numbers(const Json& document, const char* side, const Table& table, Side& into) {
  for (const auto& [name, coefficient] : table) {
    if (Result<> read = read_number(document, side, name, into.*coefficient); !read) return read;
  }
  return {};
}

Result<> read_processor(const Json& document, const char* side, Processor& processor) {
  const Json& object = member(document, side);
  if (!member(object, "name").is_string()) return Error{concat(side, ".name must be a string")};
  processor.name = member(object, "name").get<std::string>();
  processor.watts_are_estimated = member(object, "watts_are_estimated") == true;
  if (!member(object, "watts").is_null()) {
    if (Result<> read = read_number(document, side, "watts", processor.watts.emplace()); !read) return read;
  }
  return read_numbers(document, side, kCoefficients, processor);
}

}  // namespace

std::string to_json(const Device& device) {
  nlohmann::ordered_json document = {{"format", "elastic-device"}, {"version", kVersion}};
  if (device.gpu) {
    document["gpu"] = describe(*device.gpu);
    for (const auto& [name, coefficient] : kLinkCoefficients) document["gpu"][name] = *device.gpu.*coefficient;
  }
  document["host"] = describe(device.host);
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Result<Device> device_from_json(std::string_view text) {
  const Result<Json> document = parse_document(text, "device", kVersion);
  if (!document) return document.error();
  Device device;
  Result<> read = read_processor(*document, "host", device.host);
  if (read && !member(*document, "gpu").is_null()) {
    read = read_processor(*document, "gpu", device.gpu.emplace());
    if (read) read = read_numbers(*document, "gpu", kLinkCoefficients, *device.gpu);
  }
  if (!read) return read.error();
  return device;
}

Result<Device> read_device(const std::string& path) { return read_document(path, device_from_json); }

}  // namespace elastic::predict
