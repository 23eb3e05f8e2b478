#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

// Every constant of the planner. A "merit" is a mean of logarithms of progress, so a difference of 0.01 is about 1%.
// A "round" is the time in which each tenant of a group does one step, taking turns.
namespace elastic::plan {

/// A span of time, or a moment counted from any origin.
using Duration = std::chrono::duration<double, std::micro>;
using Time = Duration;

using namespace std::chrono_literals;

// What the planner may cost

inline constexpr double kToleratedLoss = 0.015;  ///< Of the time that passes. With the first credit, under 3% of 0.5 s.
inline constexpr Duration kFirstCredit = 5ms;    ///< Loading and two trials that need no partition.
inline constexpr Duration kMostCredit = 50ms;    ///< So that a long calm does not pay for a long loss.
inline constexpr Duration kOverdraft = 25ms;     ///< What has begun would otherwise be lost.
inline constexpr Duration kAdvanceFor = 100ms;   ///< What fairness would gain in so long is credited at the start.
inline constexpr int kAdvanceForRounds = 16;     ///< Or in so many, if that is longer: about four trials.
inline constexpr Duration kCostOfMark = 2us;     ///< An event between two launches.
inline constexpr Duration kCostOfPartition = 5ms;  ///< The GPU stands still for 3 to 7 ms while two are made.
inline constexpr Duration kCostOfDoubt = 10ms;     ///< Besides a round: processes drain their queues to profile again.
inline constexpr double kLikelyLoss = 0.2;         ///< Of the time that a trial measures.
inline constexpr Duration kMostTrialLoss =
    3ms;  ///< Besides two rounds, by which steps' ends lag. It is then cut short.
inline constexpr Duration kLongestHeldPreparation = 30ms;  ///< Kernels from the cache take 15 ms, and compiling 300.
inline constexpr Duration kFirstBackOff = 1s;     ///< It doubles, so a group that never gains costs less and less.
inline constexpr Duration kLongestBackOff = 64s;  ///< Its work may change.

// How often it looks

inline constexpr Duration kTurnWhileMeasuring = 350us;   ///< Several looks fit the shortest trial.
inline constexpr Duration kTurn = 1ms;                   ///< A stream that has stopped is soon seen to have.
inline constexpr Duration kTurnForGraphs = 20ms;         ///< Settled branches have nobody to wait for.
inline constexpr Duration kHeldUpAfter = 5ms;            ///< Between turns: the planner has waited, as behind the gate.
inline constexpr Duration kBetweenWaitsOnTrial = 200us;  ///< A trial needs many waits of latency tenants.
inline constexpr Duration kBetweenWaits = 10ms;          ///< Timing one delays it a little.
inline constexpr Duration kSilentProcess = 40ms;         ///< A stopped process looks busy for so long.
inline constexpr std::size_t kMostGroups = 128;          ///< Remembered; bounds memory.
inline constexpr std::size_t kMostTenantsOfProcesses = 64;  ///< Planned together; a message has room for so many.

// Profiling

inline constexpr std::size_t kFewestLooks = 12;          ///< Turns; fewer cannot tell whether tenants compete.
inline constexpr std::uint64_t kLaunchesForLooks = 512;  ///< They tell as much, and their events slow the turns down.
inline constexpr double kLeastContention = 0.25;         ///< Of those turns, in which two tenants have work.
inline constexpr double kRenewedContention = 0.5;        ///< The same, once settled; higher, so that no group swings.
inline constexpr double kMostUnknown = 0.25;     ///< Of a tenant's launches; beyond it, its profile is of other work.
inline constexpr Duration kLongestAwaited = 2s;  ///< Processes hold their threads while they wait for a profile.
/// A stream that was alone may have a thousand launches ahead of its first event, and finishes one for each of a
/// rival's. If it finishes nothing for this long, while rivals finish so many steps, they pause once, at most so long.
inline constexpr Duration kQuietBeforePause = 30ms;
inline constexpr std::size_t kStepsBeforePause = 4;
inline constexpr Duration kLongestPause = 300ms;

// Trials

/// The least that a trial measures: steps of its slowest tenant, time, and waits of latency tenants if there are any.
struct TrialLength {
  std::size_t steps;
  Duration time;
  std::size_t waits;
};
inline constexpr TrialLength kGlance{2, 2ms, 2};      ///< Enough to drop a hopeless plan.
inline constexpr TrialLength kShort{3, 5ms, 8};       ///< Enough to rank plans.
inline constexpr TrialLength kThorough{6, 15ms, 24};  ///< Enough to choose between the best.
inline constexpr int kLongTrial = 3;  ///< Times its least time. Long steps differ little, so a third of them will do.
inline constexpr double kHopeless = 0.15;         ///< Merit behind the best, which no longer trial would make up.
inline constexpr double kHopelessWait = 2;        ///< Times the native wait.
inline constexpr double kShrunkQueue = 0.8;       ///< Of its native length: about one launch less in a queue of four.
inline constexpr int kMostInterruptions = 4;      ///< Of one trial; the tenants may never stay together for longer.
inline constexpr Duration kStarvedAfter = 100ms;  ///< With so many rounds: a trial gives up on a tenant.
inline constexpr int kStarvedAfterRounds = 40;
inline constexpr int kHopelessAfterRounds = 8;  ///< With `kLongTrial` native trials: the same, if it finishes nothing.
inline constexpr Duration kPatienceWithLatency = 5s;  ///< Requests may come seldom.
inline constexpr double kLeastProgress = 0.01;        ///< Assumed of a starved tenant, so that plans still rank.

// Settled plans

inline constexpr Duration kFullSearchAfter = 1s;    ///< Long enough to earn back a full search, which gains 1 to 2%.
inline constexpr int kFullSearchAfterRounds = 400;  ///< The same for long steps, whose search loses about six rounds.
inline constexpr Duration kSearchAgainAfter = 30s;  ///< Against native, among others; that costs about 0.1%.
inline constexpr Duration kFirstRest = 1s;  ///< Between the checks of a native plan. Following tiny launches costs 10%,
inline constexpr Duration kLongestRest = 8s;    ///< so rests double until checks cost 0.2%.
inline constexpr Duration kCheckEvery = 100ms;  ///< With so many steps: a reading that noise does not spoil.
inline constexpr std::size_t kStepsPerCheck = 12;
inline constexpr double kUnusualChange = 0.15;  ///< Of a tenant's progress, in so many checks in a row.
inline constexpr int kUnusualChecks = 2;
inline constexpr int kMostUnusualChecks = 64;  ///< They grow while new searches find nothing but native again.
/// A winning trial is partly luck, and at its power limit a GPU's clock falls by a fifth. A search would find the same
/// plan again, so one that keeps native's throughput may slow a tenant down by so much.
inline constexpr double kUnusualFallOfGain = 0.3;
inline constexpr double kStillGains = 1.2;       ///< Times native's throughput. Below it, a rise may be lighter work.
inline constexpr Duration kBlockedAfter = 20ms;  ///< With so many rounds: a tenant waits for something, or is starved.
inline constexpr int kBlockedAfterRounds = 8;

// Choosing among trials

inline constexpr double kNoise = 0.005;                ///< Merit by which two trials of one plan differ.
inline constexpr double kLeastThroughput = 0.985;      ///< Of the fallback's; a plan must not be notably slower.
inline constexpr double kThroughputPenalty = 4;        ///< Merit for each part lost, so that a climb finds its way out.
inline constexpr double kRiskOfExactSize = 0.01;       ///< Merit. Exact workers stay where they land, for good or ill.
inline constexpr double kWorthLeavingFallback = 0.02;  ///< Merit; less may be noise.
inline constexpr double kEndsStarvation = 0.2;         ///< Merit, which is worth so much more of the throughput.
inline constexpr double kSlackAgainstStarvation = 0.01;
inline constexpr double kSlackOfShortTrial = 0.015;  ///< Of the throughput; a thorough trial follows.
inline constexpr double kBeyondLuck = 0.08;          ///< Merit and throughput that even an unsteady plan has earned.
inline constexpr double kRepeatsWithin = 1.3;        ///< A factor. Beyond it, chance decides whose blocks get an SM.
inline constexpr double kStarved = 1e-4;             ///< Progress; keeps logarithms finite.
inline constexpr std::size_t kMostFinalists = 4;     ///< The best of many short trials is partly luck.
inline constexpr std::size_t kTrialsPerTenant = 12;  ///< With the next, bounds a search's length.
inline constexpr std::size_t kMostTrials = 48;
inline constexpr std::size_t kQuickTrials = 5;      ///< Short programs end before a full search would.
inline constexpr std::size_t kMostExtraTrials = 8;  ///< That it may add, each for a reason of its own.

// Which plans to try: parts are of the GPU, unless said

inline constexpr Duration kBriefLaunch = 300us;       ///< Below this, retiring a surplus of workers shows.
inline constexpr Duration kTinyLaunch = 60us;         ///< Beside such launches, exact workers land unevenly.
inline constexpr Duration kShortBlock = 4us;          ///< Such blocks mostly wait for their loads.
inline constexpr Duration kLongTicket = 24us;         ///< Longer blocks are claimed one by one in any case.
inline constexpr double kLeastPartOfEachSm = 0.1;     ///< About one block, which can saturate an SM's arithmetic.
inline constexpr double kLeastPartOfSms = 0.2;        ///< A turn towards balance must not starve the faster tenant.
inline constexpr double kSmsToSaturateMemory = 0.27;  ///< A kernel that is bound by memory needs no more.
inline constexpr double kStride = 0.125;              ///< Of each SM, or of the smaller set: one block of eight.
inline constexpr double kWithdrawalStep = 0.05;       ///< A few free SMs make up for a busy neighbour on the rest.
inline constexpr int kMostTurns = 3;                  ///< Of one arrangement towards balance; others need trials too.
inline constexpr double kLeastTurn = 0.02;            ///< A smaller change of parts is lost in noise.
inline constexpr double kHopeOfFastTenant = 0.45;     ///< Of the gap in progress, which a fast tenant may not need.
inline constexpr double kInBalance = 0.07;            ///< The logarithm of a ratio of progress that counts as even.
inline constexpr double kFarFromBalance = 0.4;        ///< The same, for one that is worth another trial.
inline constexpr double kPlainThroughput = 1.12;      ///< Below it, one tenant only gains what the other loses.
inline constexpr double kNearlyAlone = 0.92;          ///< Progress of both that leaves nothing to look for.
inline constexpr double kClearGain = 1.25;        ///< Times native's throughput: a quick search tries no separate SMs.
inline constexpr double kAmpleThroughput = 1.3;   ///< Natively: nor does it then, as the launches overlap already.
inline constexpr double kGreatGain = 1.45;        ///< Times native's throughput: nor does it swap the tenants' parts.
inline constexpr double kRicherDial = 1.05;       ///< Times the best plan's throughput: worth a trial beyond the limit.
inline constexpr double kSoundPartitions = 0.95;  ///< Of native's throughput; with less they have not taken hold.
inline constexpr std::uint64_t kFewWaves = 12;    ///< Of blocks. With more, one wave less gains too little.
inline constexpr double kWithinReach = 0.10;      ///< Merit that rebalancing may give a runner-up.
inline constexpr int kRebalancings = 3;           ///< Each costs two trials.
inline constexpr double kProbeFactor = 1.5;       ///< A change of parts whose effect stands out from noise.
inline constexpr double kUnknownResponse = 0.6;   ///< Between no gain from a larger part, and a gain in proportion.
inline constexpr std::size_t kMostToClimb = 4;    ///< Tenants; among more, a trial for each move takes too long.

// Room for latency tenants

inline constexpr double kLeastSpeedWithRoom = 0.96;  ///< Of the other tenants' native speed.
inline constexpr double kWorthLeavingRoom = 0.75;    ///< Of the native wait, which the room must beat.
inline constexpr double kFreeSms = 0.025;            ///< For blocks that fit beside no worker.
inline constexpr std::size_t kMostTrialsOfRoom = 8;  ///< Each may delay requests.

// Pausing batch work for requests

inline constexpr Duration kBetweenCheckpoints = 150us;  ///< Of GPU work. One costs 2.3 us, and in a graph 3 to 4.
/// While no request is expected. Checkpoints at the full rate cost training up to 9%.
inline constexpr double kSparserWhileIdle = 8;
inline constexpr Duration kWorthDividing = 450us;  ///< Two slices are in flight, so a shorter launch gains nothing.
inline constexpr double kMostDivisions =
    128;  ///< Of a launch. With their checkpoints, a quarter of the driver's queue.
inline constexpr Duration kLongestYield = 64ms;      ///< With the looks that find it out, under 100 ms.
inline constexpr Duration kTurnOfBatch = 8ms;        ///< It follows, so the batch has a ninth of the time.
inline constexpr Duration kLongestFirstTrial = 3s;   ///< Enough to compile slices, and within the patience for room.
inline constexpr std::size_t kRequestsPerTrial = 5;  ///< Their median outlasts two that were unusual.
inline constexpr std::size_t kRequestsBetweenTrials = 2000;  ///< Those without pauses then stay out of the p99.
inline constexpr double kAimOfTarget = 0.9;    ///< The rest is for the host's part of a request, which we do not see.
inline constexpr int kStepsTowardsTarget = 8;  ///< Pauses begin later by such a part of the time to spare.
inline constexpr std::size_t kRequestsOfTail = 100;  ///< The longest of so many, or twice that, stands for the p99.

}  // namespace elastic::plan
