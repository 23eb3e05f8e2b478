#include <array>
#include <cerrno>
#include <memory>

#include "commands/cache/cache_files.h"
#include "commands/commands.h"
#include "prepare/cache_space.h"
#include "support/file_descriptor.h"
#include "support/kernel_names.h"
#include "support/text.h"
#include "terminal/json_text.h"
#include "terminal/setting_options.h"
#include "terminal/terminal.h"

namespace elastic::cli {
namespace {

constexpr std::size_t kNamesColumns = 100;

struct Listing {
  std::string folder;
  std::uint64_t limit_bytes = 0;
  std::vector<CacheFile> files;
};

Result<Listing> list_cache() {
  const auto settings = current_settings();
  if (!settings) return settings.error();
  if (settings->cache_dir.empty()) return Error{"there is no cache folder: set HOME or ELASTIC_CACHE_DIR"};
  auto files = files_in_cache(settings->cache_dir);
  if (!files) return files.error();
  return Listing{settings->cache_dir, settings->cache_bytes, *std::move(files)};
}

std::string size_text(std::uint64_t bytes) {
  const double kib = static_cast<double>(bytes) / 1024;
  return kib < 1024 ? fixed(kib, 1) + " KiB" : fixed(kib / 1024, 1) + " MiB";
}

std::string time_text(std::time_t time) {
  std::tm parts{};
  std::array<char, 32> text{};
  if (::localtime_r(&time, &parts) != nullptr) std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M", &parts);
  return text.data();
}

std::string totals_of(const std::vector<CacheFile>& files) {
  std::uint64_t plans = 0;
  std::uint64_t bytes = 0;
  for (const CacheFile& file : files) {
    plans += file.is_plan ? 1 : 0;
    bytes += file.bytes;
  }
  return concat(counted(files.size() - plans, "entry", "entries"), " of code and ", counted(plans, "plan"), " (",
                size_text(bytes), ')');
}

std::string as_json(const Listing& listing) {
  Json entries = Json::array();
  for (const CacheFile& file : listing.files) {
    const CacheContents contents = contents_of(file);
    entries.push_back({{"kind", contents.kind},
                       {"gpu", contents.gpu},
                       {"kernels", contents.kernels},
                       {"bytes", file.bytes},
                       {"last_use", file.last_use},
                       {"path", file.path}});
  }
  return json_text({{"folder", listing.folder}, {"limit_bytes", listing.limit_bytes}, {"entries", std::move(entries)}});
}

std::string as_table(const Listing& listing) {
  std::string totals = concat(printable(listing.folder), " holds ", totals_of(listing.files),
                              "; the limit for code is ", listing.limit_bytes >> 20, " MiB\n");
  if (listing.files.empty()) return totals;
  Table table({"KIND", "GPU", ">SIZE", "LAST USED", "KERNELS"});
  for (const CacheFile& file : listing.files) {
    const CacheContents contents = contents_of(file);
    std::string names;
    for (const std::string& kernel : contents.kernels)
      names += concat(names.empty() ? "" : ", ", names_of(kernel).full);
    if (contents.is_across_processes)
      names = concat("those of ", contents.kernels.size(), " streams in several processes");
    table.add_row({contents.kind, contents.gpu, size_text(file.bytes), time_text(file.last_use),
                   shortened(names, kNamesColumns)});
  }
  return concat(table.render(Terminal::of(stdout)), '\n', totals);
}

Result<std::string> show(bool wants_json) {
  const auto listing = list_cache();
  if (!listing) return listing.error();
  return wants_json ? as_json(*listing) : as_table(*listing);
}

Result<std::string> clear(const std::string& only) {
  auto listing = list_cache();
  if (!listing) return listing.error();
  std::erase_if(listing->files, [&](const CacheFile& file) { return only == (file.is_plan ? "code" : "plans"); });
  for (const CacheFile& file : listing->files) {
    if (::unlink(file.path.c_str()) != 0 && errno != ENOENT) return system_error("remove", file.path);
  }
  if (only != "plans") ::unlink(concat(listing->folder, '/', prepare::kTallyName).c_str());
  return concat("Removed ", totals_of(listing->files), " from ", printable(listing->folder), '\n');
}

Command clear_command() {
  const auto only = std::make_shared<std::string>();
  Command command{.name = "clear",
                  .summary = "Remove the library's files from the cache, and no others",
                  .options = {text_option("--only", "KIND", "Keep the other kind", *only)},
                  .examples = {{"elastic cache clear --only plans", "Make the next run search for its plans afresh."}},
                  .action = [only] { return print(clear(*only)); }};
  command.options.front().choices = {"code", "plans"};
  add_setting_options(command.options, {"cache_dir"});
  return command;
}

}  // namespace

Command cache_command() {
  const auto wants_json = std::make_shared<bool>();
  Command command{
      .name = "cache",
      .summary = "List the compiled kernels and the plans that the library keeps",
      .options = {flag("--json", "Print JSON", *wants_json)},
      .examples = {{"elastic cache", "What is kept, and where?"}, {"elastic cache clear", "Remove it all."}},
      .action = [wants_json] { return print(show(*wants_json)); },
      .subcommands = {clear_command()}};
  add_setting_options(command.options, {"cache_dir"});
  return command;
}

}  // namespace elastic::cli
