#include "tests/property/launches.h"

#include <algorithm>
#include <bit>

#include "support/text.h"

namespace elastic::property {
namespace {

device::Extent grid_in_clusters(const Case& logical) {
  const device::Extent cluster = logical.cluster.value_or(device::Extent{});
  return {logical.grid.x / cluster.x, logical.grid.y / cluster.y, logical.grid.z / cluster.z};
}

device::ShareTable consistent_table(Random& random, std::uint32_t gpu_sms) {
  const auto sms = static_cast<std::uint16_t>(gpu_sms);
  const auto fraction = static_cast<std::uint16_t>(random.between(1, device::kWholeSm));
  const auto first = static_cast<std::uint16_t>(random.below(sms));
  const auto some = static_cast<std::uint16_t>(random.between(1, sms - first));
  device::ShareTable table{};
  switch (random.below(5)) {
    case 0: return table;
    case 1: return device::make_table({0, sms, device::kWholeSm}, sms);
    case 2: return device::make_table({0, sms, fraction}, sms);
    case 3: return device::make_table({first, some, device::kWholeSm}, sms);
    default:
      for (std::uint32_t& share : table.share) share = random.one_in(3) ? 0 : random.between(1, device::kWholeSm);
      device::set_fewest_workers(table, sms);
      return table;
  }
}

}  // namespace

PhysicalLaunch loop_launch(const device::Window& window, const device::Workers& workers) {
  return {.grid = {workers.launched},
          .block = workers.resized_threads == 0 ? workers.block : device::Extent{workers.resized_threads},
          .dynamic_shared_bytes = device::loop_shared_bytes(workers.dynamic_shared_bytes),
          .record = device::loop_record(window, workers)};
}

PhysicalLaunch helpers_of(const PhysicalLaunch& launch, std::uint32_t count) {
  PhysicalLaunch helpers = launch;
  helpers.grid = {count};
  helpers.record = device::helpers_record(launch.record, launch.record.shares, launch.grid.x + count);
  return helpers;
}

PhysicalLaunch slice_launch(const Case& logical, const device::Window& window) {
  device::Extent grid = logical.cluster.value_or(device::Extent{});
  grid.x *= window.count;
  return {grid, logical.block, logical.dynamic_shared_bytes, device::slice_record(window)};
}

PhysicalLaunch random_launch(Random& random, const Case& logical, const device::Window& window,
                             const rewrite::Variant& variant, const Room& room) {
  if (variant.mode == Mode::slice) return slice_launch(logical, window);
  device::Workers workers{.job = room.job,
                          .shares = room.shares,
                          .launched = any_magnitude(random, room.max_workers),
                          .occupancy = any_magnitude(random, device::kMaxBlocksPerSm),
                          .dynamic_shared_bytes = logical.dynamic_shared_bytes,
                          .block = logical.block,
                          .max_ticket = random.pick({1U, 3U, 16U, 16U})};
  workers.expected = random.one_in(2) ? workers.launched : random.between(1, workers.launched);
  if (variant.resized_blocks) {
    const std::uint32_t threads = random.between(1, room.max_resized_threads);
    workers.resized_threads = threads < 32 || random.one_in(4) ? threads : threads / 32 * 32;
  }
  return loop_launch(window, workers);
}

std::vector<PhysicalLaunch> random_launches(Random& random, const Case& logical, const rewrite::Variant& variant,
                                            const Room& room) {
  const device::Extent grid = grid_in_clusters(logical);
  std::vector<PhysicalLaunch> launches;
  for (std::uint64_t first = 0; first < grid.size();) {
    const auto left = static_cast<std::uint32_t>(grid.size() - first);
    const std::uint32_t count = launches.size() == 2 || random.one_in(2) ? left : random.between(1, left);
    launches.push_back(random_launch(random, logical, {grid, first, count}, variant, room));
    first += count;
  }
  return launches;
}

device::ShareTable random_table(Random& random, std::uint32_t gpu_sms) {
  device::ShareTable table = consistent_table(random, gpu_sms);
  if (random.one_in(4)) table.fewest_workers = consistent_table(random, gpu_sms).fewest_workers;
  return table;
}

std::uint32_t any_magnitude(Random& random, std::uint32_t limit) {
  const std::uint32_t high = std::max(1U, limit >> random.below(std::bit_width(limit)));
  return random.between((high + 1) / 2, high);
}

std::string describe(const PhysicalLaunch& launch) {
  const device::LaunchRecord& record = launch.record;
  return concat("[physical grid ", describe(launch.grid), " of ", describe(launch.block), "; ", record.count,
                " from column ", record.first_column, ", row ", record.first_row, " of ", describe(record.grid),
                "; units ", record.units, ", seeded ", record.seeded, ", occupancy ", record.occupancy, ", max_ticket ",
                record.max_ticket, ", tail_shift ", record.tail_shift, "]");
}

std::string find_leftovers(const device::Job& job) {
  std::string text;
  const auto check = [&text](const std::string& name, std::uint32_t value) {
    if (value != 0) text += concat(name, " is ", static_cast<std::int32_t>(value), "; ");
  };
  check("claimed", job.claimed);
  check("retired", job.retired);
  check("left", job.left);
  check("open", job.open);
  check("helpers", job.helpers);
  for (std::size_t sm = 0; sm < job.seated.size(); ++sm) check(concat("seated[", sm, ']'), job.seated[sm]);
  return text;
}

}  // namespace elastic::property
