#include "region_tables.h"

#include "predict/host_time.h"
#include "predict/region_inputs.h"
#include "predict/region_time.h"

namespace dataset {

namespace predict = elastic::predict;

void add_regions(Json& tables, const Journal& journal, const Journal& regions, const predict::Device& device) {
  tables["region_gpu_inputs"] = predict::region_gpu_input_names();
  tables["region_host_inputs"] = predict::region_host_input_names();
  tables["regions"] = Json::array();
  for (const Json& kernel : tables["kernels"]) {
    const auto found = regions.rows().find(kernel.at("name"));
    if (found == regions.rows().end()) continue;
    predict::RegionFeatures features;
    for (const auto& [name, value, growth] : predict::kRegionFeatures)
      features.*value = found->second.at("features").at(std::string(name));
    const Json& row = journal.rows().at(found->first);
    const predict::GpuSeconds parts = predict::seconds_on(*device.gpu, features);
    const std::optional<double> watts = predict::watts_of(*device.gpu, parts);
    tables["regions"].push_back(
        {{"name", found->first},
         {"family", kernel.at("family")},
         {"gpu_inputs", predict::region_gpu_inputs(features, *device.gpu)},
         {"host_inputs", predict::region_host_inputs(features, device.host)},
         {"estimated_transfer_seconds", parts.transfers},
         {"estimated_power_ratio", watts && device.host.watts ? Json(*device.host.watts / *watts) : Json()},
         {"roofline_host_seconds",
          predict::roofline_seconds_on_host(device.host, predict::launch_for(features, *device.gpu))},
         {"gpu_seconds", row.at("gpu_seconds")},
         {"host_seconds", row.at("cpu_seconds")},
         {"speedup", kernel.at("speedup")},
         {"energy_delay_gain", kernel.at("energy_delay_gain")}});
  }
}

}  // namespace dataset
