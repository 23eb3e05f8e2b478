// The stored form of a plan. docs/reference/plans.md describes it, and every later release must read it.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "plan/stored_plan.h"
#include "support/encoding.h"
#include "support/json_field.h"

namespace elastic::plan {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr int kMostDepth = 16;
constexpr double kLongestMicroseconds = 1e12;
constexpr std::array<std::string_view, 5> kKindNames = {"streams", "room", "branches", "processes", "stream"};
constexpr std::array<std::string_view, 4> kSliceNames = {"none", "usual", "shorter", "longer"};

/// What the flags of an assignment mean, unless it names its mode.
Mode mode_by_flags(bool is_confined, bool has_slices) {
  if (is_confined) return Mode::partition;
  return has_slices ? Mode::slice : Mode::loop;
}

Json describe(const Assignment& assignment) {
  if (assignment.is_native()) return nullptr;
  const bool has_slices = divided_by(assignment.mechanism) == Divides::time;
  Json json = {{"first_sm", assignment.share.first_sm},
               {"sms", assignment.share.sms},
               {"of_each_sm", assignment.share.of_each},
               {"rewritten", assignment.is_elastic() || assignment.grows},
               {"confined", assignment.is_confined()},
               {"exact", bool{assignment.exact}},
               {"second_form", bool{assignment.second_form}},
               {"urgent", bool{assignment.urgent}},
               {"resized", bool{assignment.resized}},
               {"slices", kSliceNames[has_slices ? 1 + static_cast<std::size_t>(assignment.slices) : 0]}};
  if (assignment.mechanism != mode_by_flags(assignment.is_confined(), has_slices))
    json["mode"] = name_of(assignment.mechanism);
  if (assignment.has_long_tickets()) json["long_tickets"] = true;
  return json;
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
          {"weight", tenant.goals.weight},
          {"cap", tenant.goals.cap},
          {"cycle", tenant.launches_per_step},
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
  const std::size_t slices = json["slices"].one_of(kSliceNames);
  const bool has_long_tickets = json["long_tickets"] && json["long_tickets"].flag();
  const bool is_confined = json["confined"].flag();
  const bool is_rewritten = json["rewritten"].flag();
  if (!is_confined && !is_rewritten && !json["mode"]) return {};
  return {.share = {first, json["sms"].between<std::uint16_t>(1, sms - first),
                    json["of_each_sm"].between<std::uint16_t>(1, device::kWholeSm)},
          .mechanism = json["mode"] ? static_cast<Mode>(json["mode"].one_of(kModeNames))
                                    : mode_by_flags(is_confined, slices != 0),
          .exact = json["exact"].flag(),
          .second_form = json["second_form"].flag(),
          .urgent = json["urgent"].flag(),
          .resized = json["resized"].flag(),
          .leaves_room = plan.kind == StoredPlan::Kind::room,
          .grows = is_confined && is_rewritten,
          .slices = has_long_tickets ? kLongSlices : static_cast<Slices>(slices == 0 ? 0 : slices - 1)};
}

KernelSketch read_kernel(const JsonField& json) {
  return {json["name"].text(), json["blocks"].between<std::uint64_t>(1), json["threads"].between(1U),
          json["us"].amount_between(1e-12, kLongestMicroseconds), json["launches"].between(1U)};
}

TenantSketch read_tenant(const JsonField& json, const StoredPlan& plan) {
  TenantSketch tenant{.goals = {json["weight"].amount_between(0.0, 1e6), json["cap"].amount_between(0.0, 1.0)},
                      .launches_per_step = json["cycle"].between(1U),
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
                  .baseline = {json["native_throughput"].amount(), Duration(json["native_wait_us"].amount())},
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
  const Result<std::string> decoded = to_utf8(text);
  if (!decoded) return decoded.error();
  const auto document = nlohmann::json::parse(*decoded, is_shallow, false);
  if (!document.is_object()) return Error{"it is not a JSON object"};
  try {
    return read_plan(JsonField(document));
  } catch (const BadField& fault) {
    return Error{fault.what()};
  }
}

}  // namespace elastic::plan
