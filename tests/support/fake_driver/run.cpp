// What becomes of a valid launch: it is recorded and takes time. No instruction is executed.

#include <algorithm>
#include <cstring>

#include "device/job.h"
#include "tests/support/fake_driver/control.h"
#include "tests/support/fake_driver/objects.h"

namespace fake {
namespace {

using elastic::device::LaunchRecord;
using elastic::device::ShareTable;

constexpr const char* kAddressTable = "__elastic_addresses";
constexpr std::uint64_t kGreenStream = ~std::uint64_t{0};

constinit KernelObserver observer = nullptr;

std::vector<std::uint64_t> list_of(Extent extent) { return {extent.x, extent.y, extent.z}; }

std::uint64_t nanoseconds_in(Time time) { return std::chrono::round<std::chrono::nanoseconds>(time).count(); }

std::vector<std::uint64_t> words_in(const char* bytes, std::size_t size) {
  std::vector<std::uint64_t> words((size + 7) / 8);
  std::copy_n(bytes, size, reinterpret_cast<char*>(words.data()));
  return words;
}

bool has_own_loop(const KernelCode& code) {
  return !code.parameters.empty() && code.parameters.back().bytes == elastic::device::kPublicRecordBytes;
}

/// No test kernel has another parameter as large as a record. An empty one stands for an ordinary launch.
std::optional<LaunchRecord> launch_record_of(const Launch& launch, const KernelCode& code) {
  if (code.parameters.empty() || (code.parameters.back().bytes != sizeof(LaunchRecord) && !has_own_loop(code)))
    return std::nullopt;
  LaunchRecord record{};
  std::memcpy(static_cast<void*>(&record), &launch.arguments[code.parameters.back().offset],
              code.parameters.back().bytes);
  return record.count == 0 ? std::nullopt : std::optional(record);
}

/// Nothing here counts in a job, so one that is not all zeros was never cleared.
const ShareTable* check_loop(const LaunchRecord& record, const Launch& launch, const Stream& stream) {
  Context& context = *stream.context;
  const char* job = find_memory(context, record.job, sizeof(elastic::device::Job));
  const char* shares = find_memory(context, record.shares, sizeof(ShareTable));
  if (job == nullptr || shares == nullptr) crash("a loop launch points outside its context's memory");
  if (*job != 0) record_violation("a job was not cleared");
  if (!has_own_loop(all<Function>().at(launch.function).code) &&
      record.control_offset + elastic::device::kControlBytes > launch.dynamic_shared_bytes) {
    record_violation("the control words lie outside shared memory");
  }
  const auto& [last_use, last_stream] = context.job_users[record.job];
  // A hop into a green context, or back, orders the two by events.
  const bool hops = stream.green != nullptr || last_stream == kGreenStream;
  if (record.helps == 0 && !hops && last_use && !last_use->reached && last_stream != stream.id)
    record_violation("two streams use one job at once");
  return reinterpret_cast<const ShareTable*>(shares);
}

void describe_rewritten(Record& line, const LaunchRecord& record, const Load& load, const Module& module) {
  line.add("logical_grid", list_of(record.grid))
      .add("first", std::uint64_t{record.first_row} * record.grid.x + record.first_column)
      .add("count", record.count);
  if (record.block_threads != 0) line.add("logical_block", list_of(record.block));
  if (load.shares != nullptr) {
    line.add("job", record.job).add("serial", record.serial).add("helps", record.helps);
  }
  if (module.variables.contains(kAddressTable)) {
    std::size_t bytes = 0;
    const CUdeviceptr table = variable_of(module, kAddressTable, &bytes);
    line.add("addresses", words_in(find_memory(*module.context, table, bytes), bytes));
  }
}

Record describe(const Launch& launch, const Function& function, const Stream& stream,
                const std::optional<LaunchRecord>& record, const Load& load) {
  std::vector<std::uint64_t> arguments;
  for (const auto [offset, bytes] : function.code.parameters) {
    if (bytes <= sizeof(std::uint64_t)) arguments.push_back(words_in(&launch.arguments[offset], bytes).front());
  }
  const char* rewritten_mode = load.shares == nullptr && !has_own_loop(function.code) ? "slice" : "loop";
  const char* original_mode = launch.green == nullptr ? "native" : "partition";
  Record line("launch");
  line.add("kernel", function.name)
      .add("mode", record ? rewritten_mode : original_mode)
      .add("context", stream.context->id)
      .add("stream", stream.id)
      .add("stream_role", stream.role)
      .add("grid", list_of(launch.grid))
      .add("block", list_of(launch.block))
      .add("cluster", list_of(launch.cluster))
      .add("shared_bytes", launch.dynamic_shared_bytes)
      .add("cooperative", launch.cooperative ? 1 : 0)
      .add("arguments", arguments);
  if (launch.node_priority != 0) line.add("urgent", 1);
  const auto [priority, domain, window_bytes] = launch.settings;
  line.add("settings", {static_cast<std::uint64_t>(-priority), domain, window_bytes});
  if (launch.green != nullptr) line.add("first_sm", load.sms.first).add("sms", load.sms.count);
  if (launch.green != nullptr || load.shares != nullptr)
    line.add("percent_held", static_cast<std::uint64_t>(100 * part_held_by(load)));
  if (record) describe_rewritten(line, *record, load, *function.module);
  return line;
}

}  // namespace

void run(const Launch& launch, Stream& stream) {
  const Function& function = all<Function>().at(launch.function);
  const std::optional<LaunchRecord> record = launch_record_of(launch, function.code);
  Load load = load_of(function.name, record ? record->count * launch.cluster.size() : launch.grid.size());
  load.physical_blocks = launch.grid.size();
  if (launch.green != nullptr) load.sms = all<GreenContext>().at(launch.green).sms;
  if (record && record->job != 0) {
    load.shares = check_loop(*record, launch, stream);
    load.occupancy = record->occupancy;
  }
  if (record && record->helps != 0) load.left = {};

  std::optional<Record> line;
  if (Record::is_wanted()) line = describe(launch, function, stream, record, load);
  KernelRun observed{nullptr,
                     launch.grid,
                     launch.block,
                     function.code.registers,
                     function.code.shared_bytes,
                     launch.dynamic_shared_bytes,
                     stream.context->device};
  const auto on_end = [line, observed, name = function.name](Time start, Time end) mutable {
    observed.name = name.c_str();
    observed.start_nanoseconds = nanoseconds_in(start);
    observed.end_nanoseconds = nanoseconds_in(end);
    if (line) line->add("start", observed.start_nanoseconds).add("end", observed.end_nanoseconds).write();
    if (observer != nullptr) observer(observed);
  };
  const MarkerPointer end = submit(stream, {.load = load, .on_end = on_end});
  if (load.shares != nullptr && record->helps == 0)
    stream.context->job_users[record->job] = {end, stream.green == nullptr ? stream.id : kGreenStream};
}

FAKE_CALL(fakeObserveKernels, 0, (KernelObserver next), (next)) { observer = next; }

}  // namespace fake
