#include "predict/features.h"

#include <algorithm>
#include <cmath>

#include "predict/walk.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::predict {
namespace {

constexpr double kMostBlockThreads = 1024;
constexpr double kStepsForIntensity = 1 << 13;

ptx::Group warp_of(const Extent& block) {
  if (block[0] % kLanes == 0) return ptx::Group::warp_of_whole_rows;
  return block[1] == 1 && block[2] == 1 ? ptx::Group::warp_of_one_row : ptx::Group::warp;
}

}  // namespace

NamedNumbers named(const Features& features) {
  NamedNumbers numbers = {{"threads", features.threads},
                          {"working_threads", features.working_threads},
                          {"warps", features.warps},
                          {"blocks", features.blocks},
                          {"footprint_bytes", features.footprint_bytes},
                          {"transfer_bytes", features.transfer_bytes},
                          {"copies", features.copies},
                          {"operation_depth", features.operation_depth},
                          {"load_depth", features.load_depth},
                          {"serial_cycles", features.serial_cycles},
                          {"gather_depth", features.gather_depth},
                          {"assumed_loops", features.assumed_loops}};
  for (std::size_t pipe = 0; pipe < kPipeNames.size(); ++pipe) {
    numbers.emplace_back(concat("executed_", kPipeNames[pipe]), features.executed.counts[pipe]);
    numbers.emplace_back(concat("issued_", kPipeNames[pipe]), features.issued.counts[pipe]);
  }
  for (const auto& [name, count] : kCountNames) numbers.emplace_back(name, features.*count);
  return numbers;
}

FeatureFinder::FeatureFinder(const ptx::Module& module) : routines_(std::make_unique<Routines>(module)) {}

FeatureFinder::~FeatureFinder() = default;

Result<Features> FeatureFinder::features_of(std::string_view kernel, const Launch& launch, Budget budget) {
  if (launch.threads() == 0 || volume_of(launch.block) > kMostBlockThreads) {
    return Error{"a launch needs a block or more, of 1 to 1024 threads"};
  }
  const Index index = routines_->find_kernel(kernel);
  if (index == kNone) return Error{concat("there is no PTX for a kernel ", in_quotes(kernel))};
  const ptx::Group warp = warp_of(launch.block);
  const Routine& routine = *(*routines_)(index, warp);
  const LaunchValues values(routine.function, launch);
  Walk walk{.routines = *routines_, .launch = values, .warp = warp, .budget = budget};
  Call(walk, routine).run(values.start());

  Features features;
  features.threads = launch.threads();
  features.blocks = volume_of(launch.grid);
  features.warps = features.blocks * std::ceil(volume_of(launch.block) / kLanes);
  const double scale = features.warps / kSampledWarps;
  features.add(walk.counts, scale);
  features.limit();
  features.footprint_bytes = std::min(walk.footprint.bytes(scale), kMostCount);
  features.transfer_bytes = std::min(walk.footprint.transfer_bytes(scale), kMostCount);
  features.copies = walk.footprint.copies();
  features.working_threads = scale * walk.working_threads;
  walk.finished.raise_to(walk.issued);
  features.operation_depth = walk.finished.operations;
  features.load_depth = walk.finished.loads;
  features.serial_cycles = walk.finished.chain.cycles;
  features.gather_depth = walk.finished.chain.gathers;
  features.assumed_loops = static_cast<double>(walk.assumed_loops.size());
  features.is_rough = walk.is_spent();
  return features;
}

double FeatureFinder::intensity_of(std::string_view kernel, const Launch& launch) {
  const Result<Features> features = features_of(kernel, launch, Budget(kStepsForIntensity));
  return features && features->working_threads > 0 ? features->issued.total() / (features->sector_bytes + 1) : 0;
}

}  // namespace elastic::predict
