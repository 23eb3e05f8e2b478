#include "emulate/team.h"

#include <algorithm>
#include <initializer_list>

#include "support/text.h"

namespace elastic::tracer {
namespace {

using Result = std::optional<std::uint64_t>;

template <class T>
T& at(const Machine& machine, unsigned place) {
  return *reinterpret_cast<T*>(machine.argument(place));
}

Result nothing(Member& /*member*/, const Machine& /*machine*/) { return 0; }
Result own_number(Member& member, const Machine& /*machine*/) { return member.number; }
Result is_first(Member& member, const Machine& /*machine*/) { return member.number == 0; }

Result team_size(Member& member, const Machine& /*machine*/) {
  member.divides_work = true;
  return member.team;
}

Result barrier(Member& member, const Machine& /*machine*/) {
  ++member.barriers;
  return 0;
}

Result lock(Member& member, const Machine& /*machine*/) {
  ++member.locks;
  return 1;
}

Result task(Member& member, const Machine& /*machine*/) {
  ++member.tasks;
  return std::nullopt;
}

/// All of the member's iterations at once; none from then on.
Loop take_part(Member& member) {
  if (!member.pending) return {};
  const Loop loop = *std::exchange(member.pending, std::nullopt);
  member.divides_work = true;
  member.iterations = std::max(member.iterations, loop.count);
  const auto [first, end] = member.part_of(loop.count);
  return {loop.first + first * loop.step, loop.step, end - first};
}

template <unsigned kResults>
Result gnu_next(Member& member, const Machine& machine) {
  const Loop part = take_part(member);
  at<std::uint64_t>(machine, kResults) = part.first;
  at<std::uint64_t>(machine, kResults + 1) = part.first + part.count * part.step;
  return part.count != 0;
}

template <unsigned kBounds, unsigned kResults>
Result gnu_start(Member& member, const Machine& machine) {
  member.pending = Loop::up_to(machine.argument(kBounds), machine.argument(kBounds + 1), machine.argument(kBounds + 2));
  return gnu_next<kResults>(member, machine);
}

/// Sections count from 1.
Result gnu_next_section(Member& member, const Machine& /*machine*/) {
  member.divides_work = true;
  if (!member.pending) return 0;
  Loop& left = *member.pending;
  member.iterations = std::max(member.iterations, left.count);
  const auto [first, end] = member.part_of(left.count);
  return first + left.first < end ? first + ++left.first : 0;
}

Result gnu_sections(Member& member, const Machine& machine) {
  member.pending = Loop{.count = static_cast<std::uint32_t>(machine.argument(0))};
  return gnu_next_section(member, machine);
}

/// LLVM's runtime is told a loop's last iteration, and not its end.
template <class T>
Loop llvm_loop(T first, T last, std::make_signed_t<T> step) {
  const auto wide = [](auto number) { return static_cast<std::uint64_t>(static_cast<std::int64_t>(number)); };
  return Loop::up_to(wide(first), wide(last) + (step > 0 ? 1 : -1), wide(step));
}

template <class T>
Result llvm_static(Member& member, const Machine& machine) {
  T& first = at<T>(machine, 4);
  T& last = at<T>(machine, 5);
  member.pending = llvm_loop<T>(first, last, machine.argument(7));
  const Loop whole = *member.pending;
  const Loop part = take_part(member);
  at<std::int32_t>(machine, 3) = 0;
  first = part.first;
  last = part.first + (part.count - 1) * part.step;
  // The next chunk lies past the loop's end.
  at<T>(machine, 6) = whole.first + whole.count * whole.step - part.first + whole.step;
  return 0;
}

template <class T>
Result llvm_start(Member& member, const Machine& machine) {
  member.pending = llvm_loop<T>(machine.argument(3), machine.argument(4), machine.argument(5));
  return 0;
}

template <class T>
Result llvm_next(Member& member, const Machine& machine) {
  const Loop part = take_part(member);
  if (part.count == 0) return 0;
  at<std::int32_t>(machine, 2) = 0;
  at<T>(machine, 3) = part.first;
  at<T>(machine, 4) = part.first + (part.count - 1) * part.step;
  at<T>(machine, 5) = part.step;
  return 1;
}

using Visit = std::function<void(const std::string&, Answer)>;

void visit_gnu_loops(const Visit& visit) {
  for (const char* order : {"", "nonmonotonic_", "maybe_nonmonotonic_", "ordered_"}) {
    for (const std::string schedule : {"static", "dynamic", "guided", "runtime"}) {
      const bool has_chunk = schedule != "runtime";
      visit(concat("GOMP_loop_", order, schedule, "_start"), has_chunk ? gnu_start<0, 4> : gnu_start<0, 3>);
      visit(concat("GOMP_loop_ull_", order, schedule, "_start"), has_chunk ? gnu_start<1, 5> : gnu_start<1, 4>);
      for (const char* width : {"", "ull_"}) visit(concat("GOMP_loop_", width, order, schedule, "_next"), gnu_next<0>);
    }
  }
  visit("GOMP_sections_start", gnu_sections);
  visit("GOMP_sections_next", gnu_next_section);
}

template <class T>
void visit_llvm_loops(const Visit& visit, const char* type) {
  visit(concat("__kmpc_for_static_init_", type), llvm_static<T>);
  visit(concat("__kmpc_dispatch_init_", type), llvm_start<T>);
  visit(concat("__kmpc_dispatch_next_", type), llvm_next<T>);
  visit(concat("__kmpc_dispatch_fini_", type), nothing);
}

}  // namespace

Loop Loop::up_to(std::uint64_t first, std::uint64_t end, std::uint64_t step) {
  const bool rises = static_cast<std::int64_t>(step) > 0;
  const auto distance = static_cast<std::int64_t>(rises ? end - first : first - end);
  return {first, step, distance <= 0 || step == 0 ? 0 : (distance - 1) / (rises ? step : -step) + 1};
}

std::pair<std::uint64_t, std::uint64_t> Member::part_of(std::uint64_t count) const {
  const auto start_of = [&](std::uint64_t thread) { return count / team * thread + std::min(thread, count % team); };
  return {start_of(number), start_of(number + 1)};
}

void run_as_own_team(Body body, void* data, std::optional<Loop> loop) {
  Member alone{.pending = loop};
  Member* outer = std::exchange(current_member, &alone);
  body(data);
  current_member = outer;
}

void for_each_answer(const Visit& visit) {
  const auto all = [&](Answer answer, std::initializer_list<const char*> names) {
    for (const char* name : names) visit(name, answer);
  };
  all(own_number, {"omp_get_thread_num", "omp_get_thread_num_"});
  all(team_size, {"omp_get_num_threads", "omp_get_num_threads_"});
  all(is_first, {"GOMP_single_start", "__kmpc_single", "__kmpc_master", "__kmpc_masked"});
  all(barrier, {"GOMP_barrier", "GOMP_barrier_cancel", "GOMP_loop_end", "GOMP_loop_end_cancel", "GOMP_sections_end",
                "GOMP_sections_end_cancel", "__kmpc_barrier", "__kmpc_cancel_barrier"});
  all(lock, {"GOMP_critical_start", "GOMP_critical_name_start", "GOMP_atomic_start", "GOMP_ordered_start",
             "omp_set_lock", "omp_set_lock_", "omp_test_lock", "__kmpc_critical", "__kmpc_ordered"});
  all(task, {"GOMP_task", "__kmpc_omp_task"});
  all(nothing, {"GOMP_loop_end_nowait",     "GOMP_cancel",
                "GOMP_cancellation_point",  "__kmpc_cancel",
                "__kmpc_cancellationpoint", "GOMP_sections_end_nowait",
                "GOMP_critical_end",        "GOMP_critical_name_end",
                "GOMP_atomic_end",          "GOMP_ordered_end",
                "omp_unset_lock",           "omp_unset_lock_",
                "__kmpc_for_static_fini",   "__kmpc_dispatch_deinit",
                "__kmpc_end_single",        "__kmpc_end_master",
                "__kmpc_end_masked",        "__kmpc_end_critical",
                "__kmpc_end_ordered",       "__kmpc_reduce",
                "__kmpc_reduce_nowait",     "__kmpc_copyprivate"});
  visit_gnu_loops(visit);
  visit_llvm_loops<std::int32_t>(visit, "4");
  visit_llvm_loops<std::uint32_t>(visit, "4u");
  visit_llvm_loops<std::int64_t>(visit, "8");
  visit_llvm_loops<std::uint64_t>(visit, "8u");
}

}  // namespace elastic::tracer
