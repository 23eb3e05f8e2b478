#include "terminal/command.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {

Option flag(std::string name, std::string help, bool& is_given) {
  return {std::move(name), "", std::move(help), [&is_given](const std::string&) -> Result<> {
            is_given = true;
            return {};
          }};
}

Option text_option(std::string name, std::string value, std::string help, std::string& text) {
  return {std::move(name), std::move(value), std::move(help), [&text](const std::string& given) -> Result<> {
            text = given;
            return {};
          }};
}

Option list_argument(std::string name, std::string help, std::vector<std::string>& texts) {
  const auto take = [&texts](const std::string& given) -> Result<> {
    texts.push_back(given);
    return {};
  };
  return {.name = name, .value = std::move(name), .help = std::move(help), .take = take, .is_repeated = true};
}

Option number_option(std::string name, std::string help, unsigned& number, unsigned least, unsigned most) {
  return {std::move(name), "N", std::move(help), [&number, least, most](const std::string& given) -> Result<> {
            const auto value = whole_number(given);
            if (!value || *value < least || *value > most) {
              return Error{concat("must be a whole number from ", least, " to ", most)};
            }
            number = static_cast<unsigned>(*value);
            return {};
          }};
}

Option required(Option option) {
  option.is_required = true;
  return option;
}

int fail(int status, std::string_view cause) {
  std::fprintf(stderr, "elastic: %s\n", printable(cause).c_str());
  return status;
}

int print(const Result<std::string>& output) {
  if (!output) return fail(kBadInput, output.error().message);
  if (std::fwrite(output->data(), 1, output->size(), stdout) != output->size() || std::fflush(stdout) != 0) {
    return fail(kBadInput, concat("cannot write the output: ", std::strerror(errno)));
  }
  return 0;
}

}  // namespace elastic::cli
