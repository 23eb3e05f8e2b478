#include "rewrite/leader.h"

#include "device/job.h"
#include "rewrite/snippet.h"

// Accesses to global memory that are written together do not depend on each other, so they make one trip.
//
// No update may still be on its way when the last worker resets the job. Those whose result is not used (`red`) are
// all followed by a claim, which reads the same words and waits for them. So only a launch that takes
// helpers needs a fence.
namespace elastic::rewrite::leader {
namespace {

constexpr std::string_view kRegisters = R"(
  .reg .b32 %_first, %_last, %_size, %_take, %_clock, %_stride, %_crowded, %_seat, %_position;
  .reg .b32 %_units, %_seeded, %_workers, %_occupancy, %_share, %_seats, %_fewest, %_seated, %_retired;
  .reg .b32 %_a, %_b, %_helps;
  .reg .b64 %_job, %_job_at_seat, %_table_at_seat, %_table_at_occupancy, %_pointer;
  .reg .pred %_p, %_is_crowded;
)";

// The leader's lane is 0. Adding it keeps the assembler from wrapping each atomic in code that merges a warp's.
constexpr std::string_view kFindJob = R"(
  mov.u32 %_a, %laneid;
  cvt.u64.u32 %_pointer, %_a;
  ld.param.u64 %_job, [${record.job}];
  add.u64 %_job, %_job, %_pointer;
)";

// A helper retires whenever its SM is crowded, and does not count among the launch's own workers.
constexpr std::string_view kReadRecord = R"(
  ld.param.u32 %_units, [${record.units}];
  ld.param.u32 %_seeded, [${record.seeded}];
  ld.param.u32 %_occupancy, [${record.occupancy}];
  ld.param.u32 %_helps, [${record.helps}];
  mov.u32 %_workers, %nctaid.x;
  mad.lo.u32 %_workers, %_helps, 0x40000000, %_workers;
  ${find_job}
  cvt.u64.u32 %_pointer, %_seat;
  add.u64 %_job_at_seat, %_job, %_pointer;
  ld.param.u64 %_table_at_occupancy, [${record.shares}];
  add.u64 %_table_at_seat, %_table_at_occupancy, %_pointer;
  mad.wide.u32 %_table_at_occupancy, %_occupancy, 4, %_table_at_occupancy;
)";

constexpr std::string_view kReadShare = R"(
  ld.volatile.global.u32 %_share, [%_table_at_seat+${table.share}];
  ld.volatile.global.u32 %_fewest, [%_table_at_occupancy+${table.fewest_workers}];
)";

// Whether this worker may retire, given counts from before it does. %_seats follows device::seats_for.
constexpr std::string_view kJudgeCrowding = R"(
  mul.lo.u32 %_seats, %_share, %_occupancy;
  shr.u32 %_seats, %_seats, ${share_bits};
  min.u32 %_a, %_share, 1;
  max.u32 %_seats, %_seats, %_a;
  setp.gt.u32 %_is_crowded, %_seated, %_seats;
  max.u32 %_fewest, %_fewest, 1;
  sub.u32 %_a, %_workers, %_retired;
  setp.gt.and.u32 %_is_crowded, %_a, %_fewest, %_is_crowded;
)";

constexpr std::string_view kRetireIfCrowded = R"(
  @!%_is_crowded bra $_${when}_claim;
  atom.global.add.u32 %_seated, [%_job_at_seat+${job.seated}], -1;
  sub.u32 %_a, 1, %_helps;
  atom.global.add.u32 %_retired, [%_job+${job.retired}], %_a;
  ${read_share}
  ${judge_crowding}
  @%_is_crowded bra $_${when}_done;
  red.global.add.u32 [%_job_at_seat+${job.seated}], 1;
  sub.u32 %_a, %_helps, 1;
  red.global.add.u32 [%_job+${job.retired}], %_a;
$_${when}_claim:
)";

// Claims %_take units. %_position is where all claims had got to when this worker last looked.
constexpr std::string_view kClaim = R"(
  atom.global.add.u32 %_first, [%_job+${job.claimed}], %_take;
  ld.volatile.global.u32 %_seated, [%_job_at_seat+${job.seated}];
  ld.volatile.global.u32 %_retired, [%_job+${job.retired}];
  ${read_share}
  ${judge_crowding}
  add.u32 %_first, %_first, %_seeded;
  min.u32 %_first, %_first, %_units;
  add.u32 %_last, %_first, %_take;
  min.u32 %_last, %_last, %_units;
  sub.u32 %_stride, %_last, %_position;
  selp.u32 %_crowded, 1, 0, %_is_crowded;
  st.shared.v4.u32 [%_control+${control.size}], {%_size, %_clock, %_stride, %_crowded};
)";

// Worker 0 opens the job to helpers. A helper counts itself in before it looks, and the last worker closes the job
// before it looks at that count, so one of them sees the other. %_a is the worker's number, and no helper's is seeded.
constexpr std::string_view kAdmit = R"(
  ld.param.u32 %_b, [${record.serial}];
  setp.eq.u32 %_p, %_b, 0;
  @%_p bra $_admitted;
  setp.ne.u32 %_p, %_helps, 0;
  @%_p bra $_knock;
  setp.ne.u32 %_p, %_a, 0;
  @%_p bra $_admitted;
  st.volatile.global.u32 [%_job+${job.open}], %_b;
  membar.gl;
  bra $_admitted;
$_knock:
  red.global.add.u32 [%_job+${job.helpers}], 1;
  membar.gl;
  ld.volatile.global.u32 %_a, [%_job+${job.open}];
  setp.ne.u32 %_p, %_a, %_b;
  @%_p bra $_first_done;
  membar.gl;
  mov.u32 %_a, %_seeded;
$_admitted:
)";

// A seeded worker waits for nothing. If every unit is seeded it will never claim, and so takes no seat.
constexpr std::string_view kFirstTicket = R"(
  mov.u32 %_seat, %smid;
  and.b32 %_seat, %_seat, ${sm_id_mask};
  shl.b32 %_seat, %_seat, 2;
  st.shared.u32 [%_control+${control.seat}], %_seat;
  ${read_record}
  mov.u32 %_size, 1;
  mov.u32 %_clock, %clock;
  mov.u32 %_a, %ctaid.x;
  ${admit}
  setp.ge.u32 %_p, %_a, %_seeded;
  @%_p bra $_unseeded;
  mov.u32 %_first, %_a;
  add.u32 %_last, %_a, 1;
  mov.u32 %_crowded, 0;
  st.shared.v4.u32 [%_control+${control.size}], {%_size, %_clock, %_seeded, %_crowded};
  setp.lt.u32 %_p, %_seeded, %_units;
  @%_p red.global.add.u32 [%_job_at_seat+${job.seated}], 1;
  bra $_first_done;

$_unseeded:
  atom.global.add.u32 %_seated, [%_job_at_seat+${job.seated}], 1;
  ld.volatile.global.u32 %_position, [%_job+${job.claimed}];
  ld.volatile.global.u32 %_retired, [%_job+${job.retired}];
  ${read_share}
  add.u32 %_seated, %_seated, 1;
  ${judge_crowding}
  add.u32 %_position, %_position, %_seeded;
  // Storing this makes even a worker that leaves at once wait for its seat.
  selp.u32 %_crowded, 1, 0, %_is_crowded;
  st.volatile.shared.u32 [%_control+${control.crowded}], %_crowded;
  setp.ge.u32 %_p, %_position, %_units;
  @%_p bra $_first_done;
  ${retire_if_crowded}
  mov.u32 %_take, 1;
  ${claim}
$_first_done:
)";

constexpr std::string_view kNextTicket = R"(
  ld.shared.v2.u32 {%_a, %_position}, [%_control+${control.next_unit}];
  setp.lt.u32 %_p, %_a, %_position;
  selp.u32 %_first, %_a, 0, %_p;
  selp.u32 %_last, %_position, 0, %_p;
  @%_p bra $_next_done;
  ld.shared.v4.u32 {%_size, %_b, %_stride, %_crowded}, [%_control+${control.size}];
  ld.shared.u32 %_seat, [%_control+${control.seat}];
  ${read_record}
  max.u32 %_a, %_position, %_seeded;
  setp.ge.u32 %_p, %_a, %_units;
  @%_p bra $_next_done;
  setp.ne.u32 %_is_crowded, %_crowded, 0;
  ${retire_if_crowded}

  // Double after a quick ticket and halve after a slow one.
  mov.u32 %_clock, %clock;
  sub.u32 %_b, %_clock, %_b;
  ld.param.u32 %_a, [${record.ticket_cycles}];
  setp.gt.u32 %_p, %_b, %_a;
  @%_p shr.u32 %_size, %_size, 1;
  shr.u32 %_a, %_a, 1;
  setp.lt.u32 %_p, %_b, %_a;
  @%_p shl.b32 %_size, %_size, 1;
  ld.param.u32 %_a, [${record.max_ticket}];
  min.u32 %_size, %_size, %_a;
  max.u32 %_size, %_size, 1;

  // The others have gone on by about one stride since this worker's last claim.
  sub.u32 %_take, %_units, %_position;
  sub.s32 %_take, %_take, %_stride;
  max.s32 %_take, %_take, 0;
  ld.param.u32 %_a, [${record.tail_shift}];
  shr.u32 %_take, %_take, %_a;
  min.u32 %_take, %_take, %_size;
  max.u32 %_take, %_take, 1;
  ${claim}
$_next_done:
)";

// The launch's end stands for its helpers' work too, so the last worker waits for those that are inside. They are all
// resident, and no ticket is left for them to claim.
static_assert(sizeof(device::Job::seated) % 64 == 0);
constexpr std::string_view kLeave = R"(
  ${find_job}
  ld.param.u32 %_a, [${record.helps}];
  setp.eq.u32 %_p, %_a, 0;
  @%_p bra $_count_out;
  membar.sys;
  red.global.add.u32 [%_job+${job.helpers}], -1;
  ret;
$_count_out:
  atom.global.add.u32 %_a, [%_job+${job.left}], 1;
  add.u32 %_a, %_a, 1;
  mov.u32 %_workers, %nctaid.x;
  setp.ne.u32 %_p, %_a, %_workers;
  @%_p ret;
  mov.u32 %_a, 0;
  ld.param.u32 %_b, [${record.serial}];
  setp.eq.u32 %_p, %_b, 0;
  @%_p bra $_closed;
  st.volatile.global.u32 [%_job+${job.open}], %_a;
  membar.gl;
$_closing:
  ld.volatile.global.u32 %_b, [%_job+${job.helpers}];
  setp.ne.u32 %_p, %_b, 0;
  @%_p bra $_closing;
  membar.gl;
$_closed:
  st.volatile.global.u32 [%_job+${job.claimed}], %_a;
  st.volatile.global.u32 [%_job+${job.retired}], %_a;
  st.volatile.global.u32 [%_job+${job.left}], %_a;
  mov.u32 %_b, ${seated_bytes};
$_reset:
  .pragma "nounroll";
  st.volatile.global.v4.u32 [%_job+${job.seated}], {%_a, %_a, %_a, %_a};
  st.volatile.global.v4.u32 [%_job+${job.seated}+16], {%_a, %_a, %_a, %_a};
  st.volatile.global.v4.u32 [%_job+${job.seated}+32], {%_a, %_a, %_a, %_a};
  st.volatile.global.v4.u32 [%_job+${job.seated}+48], {%_a, %_a, %_a, %_a};
  add.u64 %_job, %_job, 64;
  sub.u32 %_b, %_b, 64;
  setp.ne.u32 %_p, %_b, 0;
  @%_p bra $_reset;
)";

// Both tickets hold the same steps, so that the loop has a single entry. `when` keeps their labels apart.
std::string ticket(std::string_view snippet, const char* when) {
  const Blank read_share{"read_share", std::string(kReadShare)};
  const Blank judge_crowding{"judge_crowding", std::string(kJudgeCrowding)};
  return expand(snippet, {read_share,
                          judge_crowding,
                          {"admit", std::string(kAdmit)},
                          {"read_record", expand(kReadRecord, {{"find_job", std::string(kFindJob)}})},
                          {"retire_if_crowded", expand(kRetireIfCrowded, {read_share, judge_crowding, {"when", when}})},
                          {"claim", expand(kClaim, {read_share, judge_crowding})}});
}

}  // namespace

std::string registers() { return expand(kRegisters); }
std::string first_ticket() { return ticket(kFirstTicket, "first"); }
std::string next_ticket() { return ticket(kNextTicket, "next"); }
std::string leave() { return expand(kLeave, {{"find_job", std::string(kFindJob)}}); }

}  // namespace elastic::rewrite::leader
