#include "peers/message.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <type_traits>

namespace elastic::peers {
namespace {

constexpr std::uint32_t kMostLaunchesPerMark = 4096;
constexpr Time kLatest{1e16};

struct Head {
  Sender sender;
  Stage stage;
  std::uint32_t streams;
  std::uint32_t verdicts;
};

template <class Item>
void append(std::string& bytes, std::span<const Item> items) {
  static_assert(std::is_trivially_copyable_v<Item>);
  if (!items.empty()) bytes.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
}

template <class Item>
bool take(std::string_view& bytes, std::span<Item> items) {
  if (bytes.size() < items.size_bytes()) return false;
  if (!items.empty()) std::memcpy(static_cast<void*>(items.data()), bytes.data(), items.size_bytes());
  bytes.remove_prefix(items.size_bytes());
  return true;
}

/// False for a value that is no number.
template <class Value>
bool is_within(Value value, std::type_identity_t<Value> least, std::type_identity_t<Value> most) {
  return least <= value && value <= most;
}

bool is_time(Time time) { return is_within(time.count(), 0, kLatest.count()); }

bool is_sound(const plan::Assignment& assignment, std::uint32_t sms) {
  const device::Share share = assignment.share;
  return assignment.is_native() ||
         (assignment.slices <= plan::Slices::longer && share.sms != 0 &&
          std::uint32_t{share.first_sm} + share.sms <= sms && is_within(share.of_each, 1, device::kWholeSm));
}

bool is_sound(const Description& description) {
  const plan::Tenant& tenant = description.tenant;
  return is_within(tenant.occupancy, 1, device::kMaxBlocksPerSm) &&
         tenant.resized_occupancy <= device::kMaxBlocksPerSm &&
         is_within(tenant.terms.weight, kLeastWeight, kMostWeight) && is_within(tenant.terms.cap, 0.01, 1) &&
         description.cycle != 0 && is_time(description.round) && is_time(tenant.launch) && tenant.intensity >= 0;
}

bool is_sound(const Stream& stream) {
  return is_sound(stream.description) && std::ranges::all_of(stream.ring, [](const Mark& mark) {
           return is_time(mark.end) && is_time(mark.work) && is_time(mark.wait) &&
                  mark.launches <= kMostLaunchesPerMark;
         });
}

bool is_sound(const Head& head) {
  const auto is_moment = [](Clock::time_point moment) { return is_time(moment.time_since_epoch()); };
  return head.streams <= kMostStreams && head.verdicts <= kMostVerdicts && head.stage <= Stage::settled &&
         is_within(head.sender.weight, kLeastWeight, kMostWeight) && is_moment(head.sender.since) &&
         is_moment(head.sender.written);
}

}  // namespace

std::string encode(const Message& message) {
  const Head head{message.sender, message.ruling.stage, static_cast<std::uint32_t>(message.streams.size()),
                  static_cast<std::uint32_t>(message.ruling.verdicts.size())};
  std::string bytes;
  append(bytes, std::span(&head, 1));
  append(bytes, std::span(message.streams));
  append(bytes, std::span(message.ruling.verdicts));
  return prepare::digest_of({bytes}) + bytes;
}

std::optional<Message> decode(std::string_view bytes, std::uint32_t sms) {
  const std::string_view digest = bytes.substr(0, prepare::kDigestLength);
  bytes.remove_prefix(digest.size());
  Head head{};
  if (digest != prepare::digest_of({bytes}) || !take(bytes, std::span<Head>(&head, 1)) || !is_sound(head))
    return std::nullopt;
  Message message{head.sender, std::vector<Stream>(head.streams), {head.stage, std::vector<Verdict>(head.verdicts)}};
  if (!take(bytes, std::span(message.streams)) || !take(bytes, std::span(message.ruling.verdicts)) || !bytes.empty() ||
      !std::ranges::all_of(message.streams, [](const Stream& stream) { return is_sound(stream); }) ||
      !std::ranges::all_of(message.ruling.verdicts, [sms](const Verdict& verdict) {
        return is_sound(verdict.assignment, sms) && is_within(verdict.progress, 0, kLatest.count());
      })) {
    return std::nullopt;
  }
  return message;
}

const Stream* find(const std::vector<Message>& messages, Name name) {
  for (const Message& message : messages) {
    if (message.sender.process != name.process) continue;
    const auto found = std::ranges::find(message.streams, name.stream, &Stream::id);
    if (found != message.streams.end()) return &*found;
  }
  return nullptr;
}

std::vector<Mark> MarkReader::take_new(const Stream& stream) {
  const std::uint64_t wanted = std::min(next_.value_or(stream.marks), stream.marks);
  const std::uint64_t first = stream.marks - std::min<std::uint64_t>(stream.marks - wanted, Stream::kMarks);
  std::vector<Mark> marks;
  for (std::uint64_t mark = first; mark != stream.marks; ++mark) marks.push_back(stream.ring[mark % Stream::kMarks]);
  if (first != wanted) marks.front().counts = false;
  next_ = stream.marks;
  return marks;
}

}  // namespace elastic::peers
