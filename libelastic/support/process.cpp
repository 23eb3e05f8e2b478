#include "support/process.h"

#include "support/files.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic {
namespace {

constexpr std::uint64_t kLongestFile = 4 << 20;

std::vector<std::string> words_in(const std::string& path) {
  const auto text = read_whole_file(path, kLongestFile);
  if (!text) return {};
  const std::vector<std::string_view> words = split(*text, std::string_view("\0", 1));
  return {words.begin(), words.end()};
}

}  // namespace

std::optional<std::uint64_t> mpi_rank() {
  // One task of Slurm's may itself start ranks, so it comes last.
  for (const char* variable :
       {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "RANK", "SLURM_PROCID"}) {
    if (const auto rank = whole_number(environment(variable))) return rank;
  }
  return std::nullopt;
}

std::string schedulers_job() {
  if (std::string id = environment("SLURM_JOB_ID"); !id.empty()) return id;
  return environment("KUBERNETES_SERVICE_HOST").empty() ? "" : environment("HOSTNAME");
}

std::vector<std::string> own_command() { return words_in("/proc/self/cmdline"); }

std::vector<std::string> command_of_process(std::uint64_t pid) { return words_in(concat("/proc/", pid, "/cmdline")); }

std::vector<int> open_descriptors() {
  std::vector<int> files;
  for (const std::string& name : names_in("/proc/self/fd"))
    files.push_back(static_cast<int>(whole_number(name).value_or(0)));
  return files;
}

std::optional<std::uint64_t> start_ticks_of(std::uint64_t pid) {
  constexpr std::size_t kStartField = 19;
  const auto text = read_whole_file(concat("/proc/", pid, "/stat"), kLongestFile);
  if (!text) return std::nullopt;
  // The fields follow the name, which may hold anything. The first is the state.
  const std::vector<std::string_view> fields = split(std::string_view(*text).substr(text->rfind(')') + 1), " ");
  if (fields.size() <= kStartField || fields.front() == "Z") return std::nullopt;
  return whole_number(fields[kStartField]);
}

}  // namespace elastic
