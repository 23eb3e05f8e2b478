// The stored form of a plan. docs/plans.md describes it, and every later release must read it.

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "plan/stored_plan.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::plan {
namespace {

using Json = nlohmann::ordered_json;
using Names = std::span<const std::string_view>;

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

/// Reads fields, and keeps the first problem.
class Fields {
 public:
  const Json& at(const Json& object, const char* key, bool (Json::*is_right)() const noexcept) {
    static const Json none;
    const auto found = object.find(key);
    if (found != object.end() && ((*found).*is_right)()) return *found;
    refuse(key);
    return none;
  }

  template <class Number>
  Number number(const Json& object, const char* key, Number least, Number most = std::numeric_limits<Number>::max()) {
    const Json& value = at(object, key, std::is_integral_v<Number> ? &Json::is_number_unsigned : &Json::is_number);
    if (value.is_number() && value >= least && value <= most) return value.get<Number>();
    refuse(key);
    return least;
  }

  bool flag(const Json& object, const char* key) { return at(object, key, &Json::is_boolean) == true; }

  std::string text(const Json& object, const char* key) {
    const Json& value = at(object, key, &Json::is_string);
    return value.is_string() ? value.get<std::string>() : "";
  }

  template <class Enum>
  Enum choice(const Json& object, const char* key, Names names) {
    const auto found = std::ranges::find(names, text(object, key));
    if (found != names.end()) return static_cast<Enum>(found - names.begin());
    refuse(key);
    return {};
  }

  const std::string& problem() const { return problem_; }

 private:
  void refuse(const char* key) {
    if (problem_.empty()) problem_ = concat('"', key, "\" is missing or out of range");
  }

  std::string problem_;
};

Assignment read_assignment(Fields& fields, const Json& json, const StoredPlan& record) {
  const auto sms = static_cast<std::uint16_t>(record.sms);
  const auto first = fields.number<std::uint16_t>(json, "first_sm", 0, sms - 1);
  return {.share = {first, fields.number<std::uint16_t>(json, "sms", 1, sms - first),
                    fields.number<std::uint16_t>(json, "of_each_sm", 1, device::kWholeSm)},
          .elastic = fields.flag(json, "rewritten"),
          .exact = fields.flag(json, "exact"),
          .second_form = fields.flag(json, "second_form"),
          .urgent = fields.flag(json, "urgent"),
          .resized = fields.flag(json, "resized"),
          .leaves_room = record.kind == StoredPlan::Kind::room,
          .confined = fields.flag(json, "confined"),
          .slices = fields.choice<Slices>(json, "slices", kSliceNames)};
}

TenantSketch read_tenant(Fields& fields, const Json& json, const StoredPlan& record) {
  TenantSketch tenant{.terms = {fields.number(json, "weight", 0.0, 1e6), fields.number(json, "cap", 0.0, 1.0)},
                      .cycle = fields.number(json, "cycle", 1U),
                      .can_be_elastic = fields.flag(json, "can_be_elastic"),
                      .progress = fields.number(json, "progress", 0.0)};
  for (const Json& kernel : fields.at(json, "kernels", &Json::is_array)) {
    tenant.kernels.push_back({fields.text(kernel, "name"), fields.number<std::uint64_t>(kernel, "blocks", 1),
                              fields.number(kernel, "threads", 1U),
                              fields.number(kernel, "us", 1e-12, kLongestMicroseconds),
                              fields.number(kernel, "launches", 1U)});
  }
  if (const auto assignment = json.find("allotment"); assignment == json.end() || !assignment->is_null()) {
    tenant.assignment = read_assignment(fields, fields.at(json, "allotment", &Json::is_object), record);
  }
  return tenant;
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
  const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth < kMostDepth; };
  const Json document = Json::parse(decode_text(text), is_shallow, false);
  if (!document.is_object()) return Error{"it is not a JSON object"};
  Fields fields;
  if (fields.number(document, "version", 1U) > kVersion) return std::optional<StoredPlan>();
  StoredPlan record{.kind = fields.choice<StoredPlan::Kind>(document, "kind", kKindNames),
                    .gpu = fields.text(document, "gpu"),
                    .sms = fields.number<std::uint16_t>(document, "sms", 1),
                    .baseline = {fields.number(document, "native_throughput", 0.0),
                                 Wait(fields.number(document, "native_wait_us", 0.0))},
                    .searches = fields.number(document, "searches", 1U),
                    .is_provisional = fields.flag(document, "provisional")};
  for (const Json& tenant : fields.at(document, "tenants", &Json::is_array)) {
    record.tenants.push_back(read_tenant(fields, tenant, record));
  }
  if (!fields.problem().empty()) return Error{fields.problem()};
  return std::optional(std::move(record));
}

}  // namespace elastic::plan
