#include "views/perfetto.h"

namespace elastic::cli::views {
namespace {

// The numbers of the fields, message by message, from Perfetto's protos/perfetto/trace.
namespace trace {
constexpr std::uint32_t kPacket = 1;
}
namespace trace_packet {
constexpr std::uint32_t kTimestamp = 8, kSequenceId = 10, kTrackEvent = 11, kInternedData = 12, kSequenceFlags = 13,
                        kTrackDescriptor = 60;
}
namespace track_descriptor {
constexpr std::uint32_t kUuid = 1, kName = 2, kProcess = 3, kParentUuid = 5, kCounter = 8;
}
namespace process_descriptor {
constexpr std::uint32_t kPid = 1, kProcessName = 6;
}
namespace counter_descriptor {
constexpr std::uint32_t kUnitName = 6;
}
namespace track_event {
constexpr std::uint32_t kDebugAnnotations = 4, kType = 9, kNameIid = 10, kTrackUuid = 11, kDoubleCounterValue = 44;
}
namespace debug_annotation {
constexpr std::uint32_t kUintValue = 3, kStringValue = 6, kName = 10;
}
namespace interned_data {
constexpr std::uint32_t kEventNames = 2;
}
namespace event_name {
constexpr std::uint32_t kIid = 1, kName = 2;
}

enum class EventType : std::uint8_t { slice_begin = 1, slice_end = 2, instant = 3, counter = 4 };

constexpr std::uint64_t kSequence = 1;
constexpr std::uint64_t kStateCleared = 1;
constexpr std::uint64_t kNeedsState = 2;
constexpr std::uint64_t kProcessTrack = 1;

Protobuf event_on(PerfettoTrace::Track track, EventType type) {
  return Protobuf()
      .number(track_event::kType, static_cast<std::uint64_t>(type))
      .number(track_event::kTrackUuid, static_cast<std::uint64_t>(track));
}

Protobuf packet_with_flags(Protobuf packet, std::uint64_t flags) {
  packet.number(trace_packet::kSequenceId, kSequence).number(trace_packet::kSequenceFlags, flags);
  return packet;
}

Protobuf annotation_of(const PerfettoTrace::Argument& argument) {
  Protobuf annotation;
  annotation.text(debug_annotation::kName, argument.name);
  if (const auto* text = std::get_if<std::string_view>(&argument.value)) {
    return annotation.text(debug_annotation::kStringValue, *text);
  }
  return annotation.number(debug_annotation::kUintValue, std::get<std::uint64_t>(argument.value));
}

}  // namespace

PerfettoTrace::PerfettoTrace(std::uint64_t pid, std::string_view process_name) : last_track_(kProcessTrack) {
  Protobuf process;
  process.number(process_descriptor::kPid, pid).text(process_descriptor::kProcessName, process_name);
  Protobuf descriptor;
  descriptor.number(track_descriptor::kUuid, kProcessTrack).message(track_descriptor::kProcess, process);
  trace_.message(trace::kPacket,
                 packet_with_flags({}, kStateCleared).message(trace_packet::kTrackDescriptor, descriptor));
}

PerfettoTrace::Track PerfettoTrace::add_track(std::string_view name) { return describe({}, name); }

PerfettoTrace::Track PerfettoTrace::add_counter(std::string_view name, std::string_view unit) {
  const Protobuf counter = Protobuf().text(counter_descriptor::kUnitName, unit);
  return describe(Protobuf().message(track_descriptor::kCounter, counter), name);
}

void PerfettoTrace::begin(Track track, Time time, const std::string& name, Arguments arguments) {
  add_named(event_on(track, EventType::slice_begin), time, name, arguments);
}

void PerfettoTrace::end(Track track, Time time) { add_event(event_on(track, EventType::slice_end), time); }

void PerfettoTrace::instant(Track track, Time time, const std::string& name, Arguments arguments) {
  add_named(event_on(track, EventType::instant), time, name, arguments);
}

void PerfettoTrace::count(Track counter, Time time, double value) {
  add_event(event_on(counter, EventType::counter).real(track_event::kDoubleCounterValue, value), time);
}

PerfettoTrace::Track PerfettoTrace::describe(Protobuf descriptor, std::string_view name) {
  descriptor.number(track_descriptor::kUuid, ++last_track_)
      .number(track_descriptor::kParentUuid, kProcessTrack)
      .text(track_descriptor::kName, name);
  trace_.message(trace::kPacket, packet_with_flags({}, 0).message(trace_packet::kTrackDescriptor, descriptor));
  return Track{last_track_};
}

void PerfettoTrace::add_named(Protobuf event, Time time, const std::string& name, Arguments arguments) {
  const auto [known, is_new] = name_ids_.try_emplace(name, name_ids_.size() + 1);
  Protobuf packet;
  if (is_new) {
    const Protobuf entry = Protobuf().number(event_name::kIid, known->second).text(event_name::kName, name);
    packet.message(trace_packet::kInternedData, Protobuf().message(interned_data::kEventNames, entry));
  }
  event.number(track_event::kNameIid, known->second);
  for (const Argument& argument : arguments) event.message(track_event::kDebugAnnotations, annotation_of(argument));
  add_event(event, time, std::move(packet));
}

void PerfettoTrace::add_event(const Protobuf& event, Time time, Protobuf packet) {
  packet.number(trace_packet::kTimestamp, time.count()).message(trace_packet::kTrackEvent, event);
  trace_.message(trace::kPacket, packet_with_flags(std::move(packet), kNeedsState));
}

}  // namespace elastic::cli::views
