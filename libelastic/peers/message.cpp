#include "peers/message.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <type_traits>

namespace elastic::peers {
namespace {

struct Head {
  Sender sender;
  std::uint32_t streams;
  std::uint32_t commands;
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

bool is_sound(const Stream& stream) {
  return plan::is_sound(stream.status) &&
         std::ranges::all_of(stream.ring, [](const plan::Step& step) { return plan::is_sound(step); });
}

bool is_sound(const Head& head) {
  return head.streams <= kMostStreams && head.commands <= plan::kMostTenantsOfProcesses && head.sender.process != 0 &&
         plan::is_time(head.sender.since.time_since_epoch()) && plan::is_time(head.sender.written.time_since_epoch());
}

}  // namespace

std::string encode(const Message& message) {
  const Head head{message.sender, static_cast<std::uint32_t>(message.streams.size()),
                  static_cast<std::uint32_t>(message.commands.size())};
  std::string bytes;
  append(bytes, std::span(&head, 1));
  append(bytes, std::span(message.streams));
  append(bytes, std::span(message.commands));
  return prepare::digest_of({bytes}) + bytes;
}

std::optional<Message> decode(std::string_view bytes, std::uint32_t sms) {
  const std::string_view digest = bytes.substr(0, prepare::kDigestLength);
  bytes.remove_prefix(digest.size());
  Head head{};
  if (digest != prepare::digest_of({bytes}) || !take(bytes, std::span<Head>(&head, 1)) || !is_sound(head))
    return std::nullopt;
  Message message{head.sender, std::vector<Stream>(head.streams), std::vector<plan::Command>(head.commands)};
  if (!take(bytes, std::span(message.streams)) || !take(bytes, std::span(message.commands)) || !bytes.empty() ||
      !std::ranges::all_of(message.streams, [](const Stream& stream) { return is_sound(stream); }) ||
      !std::ranges::all_of(message.commands, [sms](const plan::Command& each) { return plan::is_sound(each, sms); }))
    return std::nullopt;
  return message;
}

std::vector<plan::Step> StepReader::take_new(const Stream& stream) {
  const std::uint64_t wanted = std::min(next_.value_or(stream.steps), stream.steps);
  const std::uint64_t first = stream.steps - std::min<std::uint64_t>(stream.steps - wanted, Stream::kSteps);
  std::vector<plan::Step> steps;
  for (std::uint64_t step = first; step != stream.steps; ++step) steps.push_back(stream.ring[step % Stream::kSteps]);
  if (first != wanted) steps.front().counts = false;
  next_ = stream.steps;
  return steps;
}

}  // namespace elastic::peers
