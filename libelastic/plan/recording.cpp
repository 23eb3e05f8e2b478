#include "plan/recording.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/json_field.h"

// In microseconds.
template <>
struct nlohmann::adl_serializer<elastic::plan::Duration> {
  static void to_json(json& to, elastic::plan::Duration time) { to = time.count(); }
  static void from_json(const json& from, elastic::plan::Duration& time) {
    time = elastic::plan::Duration(from.get<double>());
  }
};

namespace elastic {

using Json = nlohmann::json;

#define ELASTIC_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE
// An enumeration by the names of its values, in their order.
#define ELASTIC_NAMED(Enum, ...)                                                                        \
  inline void to_json(Json& to, Enum value) { to = (__VA_ARGS__).at(static_cast<std::size_t>(value)); } \
  inline void from_json(const Json& from, Enum& value) {                                                \
    value = static_cast<Enum>(JsonField(from).one_of(__VA_ARGS__));                                     \
  }
#define ELASTIC_NAMES(Enum, ...) ELASTIC_NAMED(Enum, std::to_array<std::string_view>({__VA_ARGS__}))

ELASTIC_NAMED(Mode, kModeNames)
ELASTIC_NAMED(Policy, kPolicyNames)
ELASTIC_FIELDS(Goals, weight, cap)

namespace plan {

ELASTIC_NAMES(Bottleneck, "unknown", "issue", "memory")
ELASTIC_NAMES(Setup, "ready", "pending", "overdue", "refused")
ELASTIC_NAMES(Scope, "none", "streams", "processes", "branches")
ELASTIC_NAMES(Stage, "idle", "profiling", "preparing", "searching", "settled", "backed_off")
ELASTIC_NAMES(Role, "none", "tenant", "latency")
ELASTIC_NAMES(Cause, "none", "unfinished", "no_contention", "short_kernels", "waiting_work", "no_offers", "frozen",
              "too_costly", "no_better_plan")
ELASTIC_NAMES(Queue, "limited", "free", "paused")
ELASTIC_NAMES(Measure::Attention, "none", "survey", "alone", "close", "loose", "rest")
ELASTIC_NAMES(Prepare::Records, "never", "if_waiting", "now")

inline void to_json(Json& to, const Assignment& from) {
  const std::array variant = {from.exact, from.second_form, from.urgent, from.resized, from.leaves_room, from.grows};
  if (from == Assignment()) return;
  to = {from.mechanism,     from.share.first_sm,           from.share.sms,
        from.share.of_each, static_cast<int>(from.slices), variant};
}

inline void from_json(const Json& from, Assignment& to) {
  if (from.is_null()) return;
  const auto variant = from.at(5).get<std::array<bool, 6>>();
  to = {{from.at(1), from.at(2), from.at(3)},
        from.at(0),
        variant[0],
        variant[1],
        variant[2],
        variant[3],
        variant[4],
        variant[5],
        static_cast<Slices>(JsonField(from.at(4)).between(0U, 2U))};
}

ELASTIC_FIELDS(TenantId, process, stream, branch)
ELASTIC_FIELDS(Membership, scope, tenants, needs_room)
ELASTIC_FIELDS(Offer, mechanism, has_second_form, resized_occupancy)
ELASTIC_FIELDS(Profile, occupancy, block, queued, blocks, launch, intensity, bottleneck, is_long, offers, goals, serial,
               is_complete, prepared, launches_per_step, step, mean_launch, kernels, has_long_kernels, has_long_blocks,
               is_in_the_way, is_partly_elastic, has_graphs, has_large_clusters, lacks_records, lacks_times)
ELASTIC_FIELDS(Step, end, work, wait, assignment, counts, launches, unknown_launches)
ELASTIC_FIELDS(Tenant, id, process_weight, is_urgent, is_frozen, may_wait, is_outranked, priority, is_gone, has_work,
               has_deep_queue, has_new_kernel, setup, assignment, launches, queued, feeder, profile, finished)

inline void to_json(Json& to, const Reply& from) {
  to = {{"membership", from.membership},
        {"key", from.key},
        {"stored", from.stored ? Json::parse(to_json(*from.stored)) : Json()}};
}

inline void from_json(const Json& from, Reply& to) {
  to = {from.at("membership"), from.at("key")};
  if (from.at("stored").is_null()) return;
  auto stored = stored_plan_from_json(from.at("stored").dump());
  if (!stored) throw BadField(stored.error().message);
  to.stored = *std::move(stored);
}

ELASTIC_FIELDS(Snapshot, now, sms, sm, policy, starts_quickly, tenants, replies, own_cost)
ELASTIC_FIELDS(Measure, attention, stale, between_waits)
ELASTIC_FIELDS(Prepare, serial, restores, may_confine, times_alone, keeps_times, records, expected)
ELASTIC_FIELDS(Command, tenant, scope, role, needs_room, stage, is_trial, queue, assignment, best, measure, prepare,
               progress, cause)

namespace {

constexpr int kVersion = 1;
constexpr int kMostDepth = 16;
constexpr std::size_t kMostLineBytes = std::size_t{16} << 20;
constexpr std::uint32_t kMostSms = 4096;

/// Explanations are left out, so that their words can change.
Json json_of(const Commands& commands) {
  Json json = {{"list", commands.list}, {"has_credit", commands.has_credit}};
  for (const Recall& recall : commands.recalls) json["recalls"].push_back(recall.membership);
  for (const Remember& each : commands.results) json["results"].push_back({each.membership, each.result.winner.plan});
  return json;
}

bool is_sound(const Snapshot& snapshot) {
  return snapshot.sms != 0 && snapshot.sms <= kMostSms && is_time(snapshot.now) && is_time(snapshot.own_cost) &&
         std::ranges::all_of(snapshot.tenants, [](const Tenant& tenant) {
           return plan::is_sound(tenant) &&
                  std::ranges::all_of(tenant.finished, [](const Step& step) { return plan::is_sound(step); });
         });
}

std::string first_difference(const Json& recorded, const Json& decided) {
  if (recorded == decided) return {};
  const Json change = Json::diff(recorded, decided).front();
  const Json::json_pointer path(change["path"].get<std::string>());
  return concat(path.to_string(), " was ", recorded.contains(path) ? recorded.at(path).dump() : "absent",
                " and is now ", change.contains("value") ? change["value"].dump() : "absent");
}

}  // namespace

std::string line_of(std::uint64_t planner, const Snapshot& snapshot, const Commands& commands) {
  const Json line = {
      {"version", kVersion}, {"planner", planner}, {"snapshot", snapshot}, {"commands", json_of(commands)}};
  return line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Result<Replay::Turn> Replay::decide(std::string_view line) try {
  if (line.size() > kMostLineBytes) return Error{concat("it is longer than ", kMostLineBytes >> 20, " MiB")};
  const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth < kMostDepth; };
  const Json json = Json::parse(line, is_shallow, false);
  if (!json.is_object() || !json.contains("snapshot")) return Error{"it is not a line of a recording"};
  if (json.at("version") != kVersion) return Error{"another version of libelastic recorded it"};
  const auto snapshot = json.at("snapshot").get<Snapshot>();
  if (!is_sound(snapshot)) return Error{"its snapshot holds a value that no GPU gives"};
  Commands commands = planners_[json.at("planner")].decide(snapshot);
  return Turn{snapshot.now, std::move(commands.explanations), first_difference(json.at("commands"), json_of(commands))};
} catch (const Json::exception& fault) {
  return Error{fault.what()};
} catch (const BadField& fault) {
  return Error{fault.what()};
}

}  // namespace plan
}  // namespace elastic
