#pragma once

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <span>
#include <vector>

#include "measure/note.h"

namespace elastic::measure {

/// The launches between two marks of a stream.
struct Stretch {
  std::size_t stream = 0;
  std::span<const Note> notes;

  GpuTime end() const { return notes.back().end; }
};

/// Takes each stream's notes, which must outlive the result. Those after its last mark are left out.
template <std::ranges::range Streams>
std::vector<Stretch> stretches_by_end(const Streams& streams) {
  std::vector<Stretch> stretches;
  std::size_t stream = 0;
  for (const std::span<const Note> notes : streams) {
    for (std::size_t first = 0, last = 0; last < notes.size(); ++last) {
      if (!notes[last].marked) continue;
      stretches.push_back({stream, notes.subspan(first, last + 1 - first)});
      first = last + 1;
    }
    ++stream;
  }
  std::ranges::stable_sort(stretches, {}, &Stretch::end);
  return stretches;
}

/// Calls `visit(stream, note)` for every note, stretch by stretch. Those after a stream's last mark come last.
template <std::ranges::range Streams, class Visit>
void for_each_by_end(const Streams& streams, const Visit& visit) {
  for (const Stretch& stretch : stretches_by_end(streams)) {
    for (const Note& note : stretch.notes) visit(stretch.stream, note);
  }
  std::size_t stream = 0;
  for (const std::span<const Note> notes : streams) {
    const auto last_mark = std::find_if(notes.rbegin(), notes.rend(), [](const Note& note) { return note.marked; });
    std::for_each(last_mark.base(), notes.end(), [&](const Note& note) { visit(stream, note); });
    ++stream;
  }
}

}  // namespace elastic::measure
