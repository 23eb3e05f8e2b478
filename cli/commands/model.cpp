#include <algorithm>
#include <charconv>
#include <iomanip>
#include <iterator>
#include <limits>
#include <memory>
#include <sstream>
#include <vector>

#include "commands/commands.h"
#include "commands/model/fusion_model.h"
#include "commands/model/measured_break_evens.h"
#include "support/text.h"
#include "terminal/json_text.h"

namespace elastic::cli {
namespace {

struct FusionRequest {
  FusionModel model;
  double speedup = 1;
  double operations = 1;  ///< May be infinite.
  bool as_json = false;
};

using Measurements = std::vector<MeasuredBreakEven>;

Measurements measurements_for(const FusionRequest& request) {
  Measurements matching;
  std::ranges::copy_if(kMeasuredBreakEvens, std::back_inserter(matching), [&](const MeasuredBreakEven& row) {
    return row.speedup == request.speedup && row.operations == request.operations;
  });
  return matching;
}

std::string as_json(const FusionRequest& request, double stages, const Measurements& measurements) {
  Json measured = Json::array();
  for (const MeasuredBreakEven& row : measurements) {
    measured.push_back({{"gpu", row.gpu}, {"cpu", row.cpu}, {"stages", row.stages ? Json(*row.stages) : Json()}});
  }
  const Json answer = {{"stages", stages},
                       {"speedup", request.speedup},
                       {"operations", request.operations},
                       {"coefficient", request.model.coefficient},
                       {"constant", request.model.constant},
                       {"threads", request.model.threads},
                       {"measured", std::move(measured)}};
  return json_text(answer);
}

std::string as_text(const FusionRequest& request, double stages, const Measurements& measurements) {
  const FusionModel& model = request.model;
  std::ostringstream formula;
  formula << "((" << model.coefficient << " M + " << model.constant << ") / M)(S - 1) / (" << model.threads << " - S)";
  std::ostringstream text;
  text << "model     " << std::fixed << std::setprecision(2) << stages << " stages, by " << formula.str() << '\n';
  for (const MeasuredBreakEven& row : measurements) {
    text << "measured  " << (row.stages ? std::to_string(*row.stages) + " stages" : "not reached") << ", " << row.gpu
         << " with transfers against " << row.cpu << '\n';
  }
  if (measurements.empty()) text << "measured  no measurement for this speed-up and these operations\n";
  text << "\nMelnyk and Kozak (2016) print 26 where their own constants give 36. Their table follows 26.\n";
  return text.str();
}

Result<std::string> run_model_fusion(const FusionRequest& request) {
  const Result<double> stages = request.model.stages_for(request.speedup, request.operations);
  if (!stages) return stages.error();
  const Measurements measurements = measurements_for(request);
  return request.as_json ? as_json(request, *stages, measurements) : as_text(request, *stages, measurements);
}

Option real_option(std::string name, std::string symbol, std::string help, double& number) {
  return {std::move(name), std::move(symbol), std::move(help), [&number](const std::string& text) -> Result<> {
            if (text == "unbounded") {
              number = std::numeric_limits<double>::infinity();
              return {};
            }
            const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
            if (error != std::errc{} || end != text.data() + text.size())
              return Error{concat('"', text, "\" is not a number")};
            return {};
          }};
}

}  // namespace

Command model_command() {
  const auto request = std::make_shared<FusionRequest>();
  const Example example{"elastic model fusion --speedup 8 --operations 2",
                        "How many stages of two operations make the GPU 8 times as fast?"};
  const Command fusion{
      .name = "fusion",
      .summary = "The fused stages that a speed-up over the CPU needs: N = ((A M + B) / M)(S - 1) / (n - S)",
      .options = {required(real_option("--speedup", "S", "At least 1, and below n", request->speedup)),
                  required(real_option("--operations", "M", "In each stage: at least 1, or `unbounded`",
                                       request->operations)),
                  real_option("--coefficient", "A",
                              "26 by default, as the paper prints and its table follows; its own constants give 36",
                              request->model.coefficient),
                  real_option("--constant", "B", "10 by default", request->model.constant),
                  real_option("--threads", "n", "Of a warp; 32 by default", request->model.threads),
                  flag("--json", "Print JSON", request->as_json)},
      .examples = {example},
      .action = [request] { return print(run_model_fusion(*request)); }};
  return {.name = "model", .summary = "Evaluate a performance model", .examples = {example}, .subcommands = {fusion}};
}

}  // namespace elastic::cli
