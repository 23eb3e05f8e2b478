#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "views/protobuf.h"

namespace elastic::cli::views {

/// One process's tracks, in Perfetto's TrackEvent format. Events of one track and time keep their order.
class PerfettoTrace {
 public:
  enum class Track : std::uint64_t {};
  using Time = std::chrono::nanoseconds;

  struct Argument {
    std::string_view name;
    std::variant<std::string_view, std::uint64_t> value;
  };
  using Arguments = std::initializer_list<Argument>;

  PerfettoTrace(std::uint64_t pid, std::string_view process_name);

  Track add_track(std::string_view name);
  Track add_counter(std::string_view name, std::string_view unit);

  /// The slices of a track must nest.
  void begin(Track track, Time time, const std::string& name, Arguments arguments = {});
  void end(Track track, Time time);
  void instant(Track track, Time time, const std::string& name, Arguments arguments);
  void count(Track counter, Time time, double value);

  const std::string& bytes() const { return trace_.bytes(); }

 private:
  Track describe(Protobuf descriptor, std::string_view name);
  void add_named(Protobuf event, Time time, const std::string& name, Arguments arguments);
  void add_event(const Protobuf& event, Time time, Protobuf packet = {});

  Protobuf trace_;
  std::uint64_t last_track_;
  std::map<std::string, std::uint64_t> name_ids_;
};

}  // namespace elastic::cli::views
