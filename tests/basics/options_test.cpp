#include "support/options.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "support/settings.h"
#include "support/user_text.h"
#include "tests/basics/scratch.h"

namespace elastic::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Settings : public ::testing::Test {
 protected:
  Settings() {
    for (const Setting& setting : settings()) variables.unset(setting.variable());
    variables.unset(kConfigVariable);
    variables.unset("XDG_CACHE_HOME");
    variables.set("HOME", "/home/user");
  }

  LoadedOptions load_file(std::string_view contents) {
    variables.set(kConfigVariable, folder.write("settings.toml", contents));
    return load_options();
  }

  ScratchFolder folder;
  ScratchEnvironment variables;
};

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST_F(Settings, DefaultsNeedNoVariable) {
  const auto [options, problems, may_lack_limit] = load_options();
  EXPECT_THAT(problems, IsEmpty());
  EXPECT_EQ(name_of(options.policy), "auto");
  EXPECT_EQ(options.mode, std::nullopt);
  EXPECT_EQ(options.report, "");
  EXPECT_EQ(options.cache_dir, "/home/user/.cache/libelastic");
}

TEST_F(Settings, CacheFollowsAnAbsoluteXdgCacheHomeOnly) {
  variables.set("XDG_CACHE_HOME", "/var/cache");
  EXPECT_EQ(load_options().options.cache_dir, "/var/cache/libelastic");
  variables.set("XDG_CACHE_HOME", "relative");
  EXPECT_EQ(load_options().options.cache_dir, "/home/user/.cache/libelastic");
  variables.unset("HOME");
  EXPECT_EQ(load_options().options.cache_dir, "");
}

TEST_F(Settings, EveryVariableIsReadInAnyCaseAndWithBlanks) {
  variables.set("ELASTIC_POLICY", " FiXed\r");
  variables.set("ELASTIC_PLANS", "Frozen");
  variables.set("ELASTIC_SEARCH", "Full");
  variables.set("ELASTIC_WORKERS", "61 ");
  variables.set("ELASTIC_MODE", "SLICE");
  variables.set("ELASTIC_BLOCK_THREADS", "1024");
  variables.set("ELASTIC_SLICE_US", "+250");
  variables.set("ELASTIC_REPORT", "/Out.json");
  variables.set("ELASTIC_LOG", "Debug");
  variables.set("ELASTIC_CACHE_DIR", "~/kernels");
  variables.set("ELASTIC_CACHE_MB", "5000");
  const auto [options, problems, may_lack_limit] = load_options();
  EXPECT_THAT(problems, IsEmpty());
  EXPECT_EQ(options.policy, Policy::fixed);
  EXPECT_EQ(options.plans, Plans::frozen);
  EXPECT_FALSE(options.starts_quickly);
  EXPECT_EQ(options.workers, 61U);
  EXPECT_EQ(options.mode, Mode::slice);
  EXPECT_EQ(options.block_threads, 1024U);
  EXPECT_EQ(options.slice_us, 250U);
  EXPECT_EQ(options.report, "/Out.json");
  EXPECT_EQ(options.log, log::Level::debug);
  EXPECT_EQ(options.cache_dir, "/home/user/kernels");
  EXPECT_EQ(options.cache_bytes, 5'242'880'000U);
}

TEST_F(Settings, AnEmptyVariableIsUnset) {
  for (const Setting& setting : settings()) variables.set(setting.variable(), " ");
  const auto [options, problems, may_lack_limit] = load_file("workers = 3");
  EXPECT_THAT(problems, IsEmpty());
  EXPECT_EQ(options.workers, 3U);
}

TEST_F(Settings, ReportPathIsExpandedAndAbsolute) {
  variables.set("ELASTIC_REPORT", "r-%p-100%%p-%d%");
  EXPECT_EQ(load_options().options.report, concat(real_path("."), "/r-", ::getpid(), "-100%p-%d%"));
}

TEST_F(Settings, ABadValueIsNamedAndTurnsThePolicyOff) {
  variables.set("ELASTIC_MODE", "na\ntive");
  const auto [options, problems, may_lack_limit] = load_options();
  EXPECT_THAT(problems, ElementsAre("ELASTIC_MODE must be loop, slice, partition or priority, not \"na?tive\""));
  EXPECT_EQ(options.policy, Policy::off);
}

TEST_F(Settings, NumbersAreWholeAndInRange) {
  for (const char* bad : {"0", "1025", "-1", "1.5", "32k", "1,000", "0x20", "4294967328", "99999999999999999999999"}) {
    variables.set("ELASTIC_BLOCK_THREADS", bad);
    EXPECT_THAT(load_options().problems, ElementsAre(HasSubstr("must be a whole number from 1 to 1024"))) << bad;
  }
}

TEST_F(Settings, TheEnvironmentWinsOverTheFile) {
  variables.set("ELASTIC_WORKERS", "7");
  const auto [options, problems, may_lack_limit] =
      load_file("policy = ' Equal '\nworkers = 3\nslice_us = '20'\nreport = ''");
  EXPECT_THAT(problems, IsEmpty());
  EXPECT_EQ(options.policy, Policy::equal);
  EXPECT_EQ(options.workers, 7U);
  EXPECT_EQ(options.slice_us, 20U);
}

TEST_F(Settings, FilesSavedOnWindowsReadTheSame) {
  const std::u16string wide = u"policy = 'fixed'\r\nreport = '/\u00e9\u20ac\U0001F600'\r\n";
  const std::string narrow = "policy = 'fixed'\r\nreport = '/\u00e9\u20ac\U0001F600'\r\n";
  for (const std::string& file : {narrow, "\xEF\xBB\xBF" + narrow, as_utf16(u"\uFEFF" + wide, false),
                                  as_utf16(u"\uFEFF" + wide, true), as_utf16(wide, false), as_utf16(wide, true)}) {
    const auto [options, problems, may_lack_limit] = load_file(file);
    EXPECT_THAT(problems, IsEmpty());
    EXPECT_EQ(options.policy, Policy::fixed);
    EXPECT_EQ(options.report, "/\u00e9\u20ac\U0001F600");
  }
}

TEST_F(Settings, AFileMayBeEmptyOrEndItsLinesWithCarriageReturns) {
  for (const char* file : {"", "\n", "\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"})
    EXPECT_THAT(load_file(file).problems, IsEmpty());
  EXPECT_EQ(load_file("# comment\rworkers = 3\r").options.workers, 3U);
}

TEST_F(Settings, UnknownKeysGetTheirLineAndTheNearestKey) {
  EXPECT_THAT(
      load_file("# x\r\n\r\nwokers = 1\r\nELASTIC_LOG = 'off'\r\n[[rules]]\r\nkernal = 'k'\r\n[[rule]]").problems,
      ElementsAre(folder / "settings.toml, line 3: unknown key \"wokers\"; the nearest valid key is \"workers\"",
                  EndsWith("line 4: unknown key \"ELASTIC_LOG\"; the nearest valid key is \"log\""),
                  EndsWith("line 6: unknown key \"kernal\"; the nearest valid key is \"kernel\""),
                  EndsWith("line 7: unknown key \"rule\"; the nearest valid key is \"rules\"")));
}

TEST_F(Settings, EachMistakeInAFileGetsOneLine) {
  std::string deep_key = "a";
  for (int part = 0; part < 100'000; ++part) deep_key += ".a";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\npolicy = fixed", "line 2: not valid TOML"},
      {"log = 'off'\nlog = 'warn'", "line 2: not valid TOML"},
      {"caf\u00e9 = 1", "saw '\u00e9'"},
      {"\u043b\u043e\u0433 = 1", "line 1: not valid TOML"},
      {"'\u3042' = 1", "line 1: unknown key \"\u3042\""},
      {"\n# caf\xE9\n", "line 2 is not text in UTF-8 or UTF-16"},
      {as_utf16(u"\uFEFF\n\n#\xD800\n", false), "line 3 is not text"},
      {concat("workers = 1\n", '\0', "log = 'off'"), "line 2 is not text"},
      {"workers = 1.5", "line 1: workers must be a whole number from 0"},
      {"workers = true", "line 1: workers must be text in quotes or a number"},
      {"plans = 'keep'", "line 1: plans must be learn, frozen or fresh"},
      {"policy = 'x'", "line 1: policy must be auto, off, equal, median, mpmax, queuemold or fixed"},
      {"[[rules]]\nweight = 2", "line 1: a rule needs a kernel or a stream"},
      {"[[rules]]\nstream = 7\nmode = 'loop'", "line 1: a mode holds for a kernel in every stream"},
      {"[[rules]]\nstream = -1\ncap = 1", "line 2: stream must be a stream's id"},
      {"[[rules]]\nstream = 7\nweight = 0", "line 3: weight must be a number from 0.01 to 100"},
      {"[[rules]]\nstream = 7\nlatency_ms = 0", "line 3: latency_ms must be milliseconds, from 0.01 to 60000"},
      {"[[rules]]\nkernel = 'k'\nlatency_ms = 5", "line 1: a latency_ms holds for a whole stream"},
      {"[[rules]]\nstream = 7\nweight = nan", "line 3: weight must be a number from 0.01 to 100"},
      {"[[rules]]\nstream = 7\ncap = 25", "line 3: cap must be from 0.01 to 1, or from \"1%\" to \"100%\", not \"25\""},
      {"[[rules]]\nstream = 7\ncap = '0,5'", "line 3: cap must be from 0.01 to 1"},
      {"[[rules]]\nstream = 7\nwieght = 2", "the nearest valid key is \"weight\""},
      {"workers = -1", "line 1: workers must be a whole number from 0"},
      {R"(report = "a\u0000b")", "line 1: report must be a path"},
      {"[rules]\nkernel = 'k'", "line 1: each rule must start with [[rules]]"},
      {"rules = [1]", "line 1: each rule must start with [[rules]]"},
      {"[[rules]]\nkernel = 'k'", "line 1: a rule needs a mode, a weight or a cap"},
      {"[[rules]]\nkernel = ''\nmode = 'loop'", "line 2: kernel must be a name or a pattern"},
      {"[[rules]]\nkernel = 'k'\nmode = 'fast'",
       "line 3: mode must be native, loop, slice, partition or priority, not \"fast\""},
      {"[[rules]]\nkernel = 'k'\nmode = 'loop'\nlog = 'off'", "line 4: log must come before the first [[rules]]"},
      {"a = " + std::string(100'000, '['), "line 1: not valid TOML"},
      {deep_key + " = 1", "line 1: a line may hold at most 100 dots"},
      {std::string((1 << 20) + 1, '\n'), "is larger than the limit"},
  };
  for (const auto& [file, expected] : cases) {
    const auto [options, problems, may_lack_limit] = load_file(file);
    EXPECT_THAT(problems, ElementsAre(HasSubstr(expected)));
    EXPECT_EQ(options.policy, Policy::off);
  }
}

TEST_F(Settings, AMissingFileIsAProblem) {
  variables.set(kConfigVariable, folder / "none");
  EXPECT_THAT(load_options().problems,
              ElementsAre("ELASTIC_CONFIG: cannot read " + folder / "none: No such file or directory"));
}

TEST_F(Settings, TheFirstMatchingRuleWinsOverTheModeOption) {
  const Options options =
      load_file("mode = 'loop'\n[[rules]]\nkernel = 'a*'\nmode = 'NATIVE'\n[[rules]]\nkernel = '*b'\nmode = 'slice'")
          .options;
  EXPECT_EQ(mode_asked_for(options, "ab"), Mode::native);
  EXPECT_EQ(mode_asked_for(options, "bb"), Mode::slice);
  EXPECT_EQ(mode_asked_for(options, "Ac"), Mode::loop);
}

TEST_F(Settings, EachTermComesFromTheFirstRuleThatHasItAndMatches) {
  const auto [options, problems, may_lack_limit] = load_file(
      "[[rules]]\nkernel = 'render'\nstream = 7\nweight = 8\n"
      "[[rules]]\nkernel = 'ren*'\nweight = 2.5\n"
      "[[rules]]\nstream = 7\nweight = 3\ncap = '40 %'\n"
      "[[rules]]\nkernel = 'scan'\ncap = 0.25\nmode = 'slice'");
  EXPECT_THAT(problems, IsEmpty());
  EXPECT_EQ(goals_for(options.rules, 7, {"_Z4scanv", "_Z6renderv"}), (Goals{8, 0.4}));
  EXPECT_EQ(goals_for(options.rules, 8, {"_Z4scanv", "_Z6renderv"}), (Goals{2.5, 0.25}));
  EXPECT_EQ(goals_for(options.rules, 7, {"other"}), (Goals{3, 0.4}));
  EXPECT_EQ(goals_for(options.rules, 8, {"other"}), (Goals{1, 1}));
  EXPECT_EQ(mode_asked_for(options, "render"), std::nullopt);
  EXPECT_EQ(mode_asked_for(options, "scan"), Mode::slice);
}

TEST(Rules, MatchEverySpellingOfANameButNoPartOfOne) {
  const auto matches = [](const char* pattern, const std::string& kernel) {
    return mode_asked_for({.rules = {{pattern, Mode::slice}}}, kernel) == Mode::slice;
  };
  for (const char* pattern : {"_Z4fillIfEvPT_", "void fill<float>(float*)", "fill<float>", "fill", "f?ll<*>"}) {
    EXPECT_TRUE(matches(pattern, "_Z4fillIfEvPT_")) << pattern;
  }
  EXPECT_TRUE(matches("physics::collide", "_ZN7physics7collideEPFviE"));
  EXPECT_FALSE(matches("fil", "_Z4fillIfEvPT_"));
  EXPECT_FALSE(matches("fill<int>", "_Z4fillIfEvPT_"));
  EXPECT_FALSE(matches("float", "f"));
  EXPECT_FALSE(matches("k", "_Z1k" + std::string(1'000'000, 'P') + "i"));
}

TEST_F(Settings, ALatencyTargetComesFromTheFirstRuleThatSelectsTheStream) {
  const auto [options, problems, may_lack_limit] = load_file(
      "latency_ms = 20\n[[rules]]\nstream_name = 'chat*'\nlatency_ms = 4.5\n[[rules]]\nstream = 7\nlatency_ms = 9\n");
  EXPECT_TRUE(problems.empty());
  EXPECT_EQ(options.latency_ms, 20);
  EXPECT_EQ(latency_ms_for(options.rules, 7, "chat 1"), 4.5);
  EXPECT_EQ(latency_ms_for(options.rules, 7, ""), 9);
  EXPECT_EQ(latency_ms_for(options.rules, 8, "other"), std::nullopt);
}

TEST_F(Settings, TheManualListsExactlyTheOptionsAndItsExampleLoads) {
  const std::string manual = contents_of(ELASTIC_SETTINGS_MANUAL);
  for (const Setting& setting : settings()) {
    EXPECT_THAT(manual, HasSubstr(concat("| `", setting.variable(), "` | `", setting.key, "` | ", setting.meaning)));
  }
  EXPECT_THAT(manual, HasSubstr(concat("| `", kConfigVariable, "` |")));
  EXPECT_THAT(split(manual, "\n"),
              ::testing::Contains(::testing::StartsWith("| `ELASTIC_")).Times(static_cast<int>(settings().size()) + 1));

  const std::size_t start = manual.find('\n', manual.find("```toml"));
  const auto [options, problems, may_lack_limit] = load_file(manual.substr(start, manual.find("```", start) - start));
  EXPECT_THAT(problems, IsEmpty());
  EXPECT_EQ(options.rules.size(), 4U);
}

}  // namespace
}  // namespace elastic::testing
