// The stored form of a plan. docs/plans.md describes it, and every later release must read it.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "plan/stored_plan.h"
#include "support/json_field.h"
#include "support/user_text.h"

namespace elastic::plan {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr int kMostDepth = 16;
constexpr double kLongestMicroseconds = 1e12;
constexpr std::array<std::string_view, 5> kKindNames = {"streams", "room", "branches", "processes", "stream"};
constexpr std::array<std::string_view, 4> kSliceNames = {"none", "usual", "shorter", "longer"};

Json describe(const Assignment& assignment) {
  if (assignment.is_native()) return nullptr;
  return {{"first_sm", assignment.share.first_sm},
          {"sms", assignment.share.sms},
          {"of_each_sm", assignment.share.of_each},
          {"rewritten", bool{assignment.elastic}},
          {"confined", bool{assignment.confined}},
          {"exact", bool{assignment.exact}},
          {"second_form", bool{assignment.second_form}},
          {"urgent", bool{assignment.urgent}},
          {"resized", bool{assignment.resized}},
          {"slices", kSliceNames[static_cast<std::size_t>(assignment.slices)]}};
}

Json describe(const TenantSketch& tenant) {
  Json kernels = Json::array();
  for (const KernelSketch& kernel : tenant.kernels) {
    kernels.push_back({{"name", kernel.name},
                       {"blocks", kernel.blocks},
                       {"threads", kernel.threads},
                       {"us", kernel.microseconds},
                       {"launches", kernel.launches}});
  }
  return {{"kernels", kernels},
          {"weight", tenant.terms.weight},
          {"cap", tenant.terms.cap},
          {"cycle", tenant.cycle},
          {"can_be_elastic", tenant.can_be_elastic},
          {"allotment", describe(tenant.assignment)},
          {"progress", tenant.progress}};
}

template <class Reader>
auto read_list(const JsonField& list, Reader reader) {
  if (!list) list.reject("a list");
  return list.each(reader);
}

Assignment read_assignment(const JsonField& json, const StoredPlan& plan) {
  if (!json && !json.is_missing()) return {};
  const auto sms = static_cast<std::uint16_t>(plan.sms);
  const auto first = json["first_sm"].between<std::uint16_t>(0, sms - 1);
  return {.share = {first, json["sms"].between<std::uint16_t>(1, sms - first),
                    json["of_each_sm"].between<std::uint16_t>(1, device::kWholeSm)},
          .elastic = json["rewritten"].flag(),
          .exact = json["exact"].flag(),
          .second_form = json["second_form"].flag(),
          .urgent = json["urgent"].flag(),
          .resized = json["resized"].flag(),
          .leaves_room = plan.kind == StoredPlan::Kind::room,
          .confined = json["confined"].flag(),
          .slices = static_cast<Slices>(json["slices"].one_of(kSliceNames))};
}

KernelSketch read_kernel(const JsonField& json) {
  return {json["name"].text(), json["blocks"].between<std::uint64_t>(1), json["threads"].between(1U),
          json["us"].amount_between(1e-12, kLongestMicroseconds), json["launches"].between(1U)};
}

TenantSketch read_tenant(const JsonField& json, const StoredPlan& plan) {
  TenantSketch tenant{.terms = {json["weight"].amount_between(0.0, 1e6), json["cap"].amount_between(0.0, 1.0)},
                      .cycle = json["cycle"].between(1U),
                      .can_be_elastic = json["can_be_elastic"].flag(),
                      .progress = json["progress"].amount()};
  tenant.kernels = read_list(json["kernels"], read_kernel);
  tenant.assignment = read_assignment(json["allotment"], plan);
  return tenant;
}

std::optional<StoredPlan> read_plan(const JsonField& json) {
  if (json["version"].between(1U) > kVersion) return std::nullopt;
  StoredPlan plan{.kind = static_cast<StoredPlan::Kind>(json["kind"].one_of(kKindNames)),
                  .gpu = json["gpu"].text(),
                  .sms = json["sms"].between<std::uint16_t>(1),
                  .baseline = {json["native_throughput"].amount(), Wait(json["native_wait_us"].amount())},
                  .searches = json["searches"].between(1U),
                  .is_provisional = json["provisional"].flag()};
  plan.tenants = read_list(json["tenants"], [&](const JsonField& tenant) { return read_tenant(tenant, plan); });
  return plan;
}

}  // namespace

std::string to_json(const StoredPlan& record) {
  Json tenants = Json::array();
  for (const TenantSketch& tenant : record.tenants) tenants.push_back(describe(tenant));
  const Json document = {{"version", kVersion},
                         {"kind", kKindNames[static_cast<std::size_t>(record.kind)]},
                         {"gpu", record.gpu},
                         {"sms", record.sms},
                         {"searches", record.searches},
                         {"provisional", record.is_provisional},
                         {"native_throughput", record.baseline.throughput},
                         {"native_wait_us", std::min(record.baseline.wait.count(), kLongestMicroseconds)},
                         {"tenants", tenants}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Result<std::optional<StoredPlan>> stored_plan_from_json(std::string_view text) {
  const auto is_shallow = [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) { return depth < kMostDepth; };
  const auto document = nlohmann::json::parse(decode_text(text), is_shallow, false);
  if (!document.is_object()) return Error{"it is not a JSON object"};
  try {
    return read_plan(JsonField(document));
  } catch (const BadField& fault) {
    return Error{fault.what()};
  }
}

}  // namespace elastic::plan
