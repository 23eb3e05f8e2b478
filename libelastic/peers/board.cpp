#include "peers/board.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>

#include "peers/shared_memory.h"
#include "support/files.h"
#include "support/text.h"

namespace elastic::peers {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr std::chrono::seconds kAbandonedAfter{1};
constexpr std::uint64_t kMagic = 0x656c'6173'0000'0000;

constexpr std::size_t words_in(std::size_t bytes) { return (bytes + sizeof(Word) - 1) / sizeof(Word); }

std::uint64_t draw_name(const void* own) {
  const std::string seed = concat(::getpid(), ' ', ticks_of(Clock::now()), ' ', reinterpret_cast<std::uintptr_t>(own));
  return std::hash<std::string>()(seed) | 1;
}

}  // namespace

struct alignas(64) Board::Place {
  Word owner;
  Word used_at;
  Word bytes;
  std::array<Word, words_in(kMostMessageBytes)> words;
};

/// All zeros is how it begins, so nobody sets it up.
struct Board::Memory {
  Word layout;
  Word last_to_launch;
  Word last_launch;
  Word last_launch_by_another;
  Word last_confined_work;
  Word last_suspect;
  std::array<Place, kMostProcesses> places;
};

Result<std::unique_ptr<Board>> Board::open(const std::string& folder, const std::string& gpu_uuid, std::uint32_t sms) {
  const Result<std::string> checked = open_private_folder(folder);
  if (!checked) return checked.error();
  const std::string path = concat(*checked, '/', gpu_uuid, '-', sms, ".v", kVersion);
  const Result<void*> memory = map_file(path, sizeof(Memory));
  if (!memory) return memory.error();
  std::unique_ptr<Board> board(new Board(static_cast<Memory*>(*memory), sms));
  constexpr std::uint64_t kStamp = kMagic + sizeof(Memory);
  if (std::uint64_t found = 0; !board->memory_->layout.compare_exchange_strong(found, kStamp) && found != kStamp)
    return Error{concat(path, " is not libelastic's")};
  return board;
}

Board::Board(Memory* memory, std::uint32_t sms)
    : memory_(memory), sms_(sms), own_name_(draw_name(this)), last_read_(kMostProcesses) {}

Board::~Board() {
  leave();
  ::munmap(memory_, sizeof(Memory));
}

void Board::note_launch(Clock::time_point now) {
  if (memory_->last_to_launch.exchange(own_name_) != own_name_)
    memory_->last_launch_by_another = memory_->last_launch.load();
  memory_->last_launch = ticks_of(now);
}

bool Board::has_other_launched(Clock::time_point now, Clock::duration within) const {
  const bool was_last = memory_->last_to_launch == own_name_;
  return is_near(was_last ? memory_->last_launch_by_another : memory_->last_launch, now, within);
}

void Board::note_confined_work(Clock::time_point now) { refresh(memory_->last_confined_work, now); }

bool Board::has_confined_work(Clock::time_point now) const {
  return is_near(memory_->last_confined_work, now, kSilentAfter);
}

void Board::note_suspect(Clock::time_point now) { refresh(memory_->last_suspect, now); }

bool Board::has_suspect(Clock::time_point now) const { return is_near(memory_->last_suspect, now, 2 * kSilentAfter); }

Board::Place* Board::take_place(Clock::time_point now) {
  // A process that has only just fallen silent may come back, so its place is the last resort.
  for (const Clock::duration patience : {Clock::duration(kAbandonedAfter), Clock::duration(kSilentAfter)}) {
    for (Place& place : memory_->places) {
      std::uint64_t owner = place.owner;
      const bool is_free = owner == 0 || !is_near(place.used_at, now, patience);
      if (is_free && place.owner.compare_exchange_strong(owner, own_name_)) return &place;
    }
  }
  return nullptr;
}

bool Board::post(const Message& message) {
  const Clock::time_point now = message.sender.written;
  if (own_place_ == nullptr || own_place_->owner != own_name_) own_place_ = take_place(now);
  if (own_place_ == nullptr) return false;
  own_place_->used_at = ticks_of(now);
  const std::string bytes = encode(message);
  std::vector<std::uint64_t> words(words_in(bytes.size()));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  for (std::size_t i = 0; i < words.size(); ++i) own_place_->words.at(i).store(words[i], kRelaxed);
  own_place_->bytes = bytes.size();
  return true;
}

void Board::leave() {
  if (std::uint64_t owner = own_name_; own_place_ != nullptr) own_place_->owner.compare_exchange_strong(owner, 0);
  own_place_ = nullptr;
}

std::vector<Message> Board::read(Clock::time_point now) {
  std::vector<Message> messages;
  std::vector<std::uint64_t> words;
  for (std::size_t index = 0; index < kMostProcesses; ++index) {
    const Place& place = memory_->places[index];
    const std::uint64_t owner = place.owner;
    if (owner == 0 || owner == own_name_ || !is_near(place.used_at, now, kSilentAfter)) continue;
    const std::size_t bytes = std::min<std::uint64_t>(place.bytes, kMostMessageBytes);
    words.resize(words_in(bytes));
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = place.words[i].load(kRelaxed);
    std::optional<Message>& last = last_read_[index];
    if (auto message = decode({reinterpret_cast<const char*>(words.data()), bytes}, sms_)) last = std::move(message);
    if (last && last->sender.process == owner && is_near(ticks_of(last->sender.written), now, kSilentAfter))
      messages.push_back(*last);
  }
  return messages;
}

}  // namespace elastic::peers
