#include "launch/dispatch/size.h"

#include <cmath>

namespace elastic::launch {

Order order_of(Size size, const Call& call, const Conditions& conditions, registry::Kernel& kernel) {
  const std::uint32_t gpu_sms = kernel.context->gpu.sms;
  device::Share share = device::whole_gpu(gpu_sms);
  // Upwards, so that a third is one block of three.
  if (size.share != 0) share.of_each = static_cast<std::uint16_t>(std::ceil(size.share * device::kWholeSm));
  if (size.sms != 0) {
    share.first_sm = static_cast<std::uint16_t>(size.first_sm);
    share.sms = static_cast<std::uint16_t>(size.sms);
  }
  return {.call = call,
          .conditions = conditions,
          .kernel = kernel,
          .assignment = {.share = share, .mechanism = Mode::loop, .exact = size.workers != 0},
          .fixed = true,
          .workers = size.workers,
          .is_sized = true};
}

bool is_urgent(const Order& order, const registry::Stream& stream) {
  const bool is_whole = order.workers == 0 && order.assignment.share == device::whole_gpu(order.gpu().sms);
  return !is_whole && !stream.is_outranked() && stream.goals.latency_class != LatencyClass::throughput;
}

bool find_table(Order& order) {
  if (order.assignment.share == device::whole_gpu(order.gpu().sms)) return true;
  order.table = order.workspace().constant_table(order.assignment.share, order.call.stream);
  return order.table != Workspace::kWholeTable;
}

}  // namespace elastic::launch
