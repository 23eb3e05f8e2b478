#include "device/share_table.h"

namespace elastic::device {

ShareTable make_table(Share share, std::uint32_t gpu_sms) {
  ShareTable table{};
  const std::uint32_t end = share.first_sm + share.sms;
  for (std::uint32_t sm = share.first_sm; sm < kSmIds && (sm < end || end >= gpu_sms); ++sm) {
    table.share[sm] = share.of_each;
  }
  set_fewest_workers(table, gpu_sms);
  return table;
}

ShareTable spread_seats(std::uint32_t seats, std::uint32_t occupancy, std::uint32_t gpu_sms) {
  ShareTable table{};
  const std::uint32_t all = std::min(seats, occupancy * gpu_sms);
  for (std::uint32_t sm = 0; sm < kSmIds; ++sm) {
    const std::uint32_t place = sm % gpu_sms;
    const std::uint32_t here = (place + 1) * all / gpu_sms - place * all / gpu_sms;
    table.share[sm] = (here * kWholeSm + occupancy - 1) / occupancy;
  }
  set_fewest_workers(table, gpu_sms);
  return table;
}

void set_fewest_workers(ShareTable& table, std::uint32_t gpu_sms) {
  for (std::uint32_t occupancy = 0; occupancy <= kMaxBlocksPerSm; ++occupancy) {
    std::uint32_t seats = 0;
    for (std::uint32_t sm = 0; sm < gpu_sms; ++sm) {
      seats += seats_for(table.share[sm % kSmIds], occupancy);
    }
    table.fewest_workers[occupancy] = (seats + 1) / 2;
  }
}

}  // namespace elastic::device
