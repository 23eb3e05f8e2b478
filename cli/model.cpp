#include <algorithm>
#include <iomanip>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "commands.h"
#include "measured_break_evens.h"

namespace elastic::cli {
namespace {

using Measurements = std::vector<MeasuredBreakEven>;

Measurements measurements_for(const FusionRequest& request) {
  Measurements matching;
  std::ranges::copy_if(kMeasuredBreakEvens, std::back_inserter(matching), [&](const MeasuredBreakEven& row) {
    return row.speedup == request.speedup && row.operations == request.operations;
  });
  return matching;
}

std::string as_json(const FusionRequest& request, double stages, const Measurements& measurements) {
  using Json = nlohmann::ordered_json;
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
  return answer.dump(2) + '\n';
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

}  // namespace

Result<std::string> run_model_fusion(const FusionRequest& request) {
  const Result<double> stages = request.model.stages_for(request.speedup, request.operations);
  if (!stages) return stages.error();
  const Measurements measurements = measurements_for(request);
  return request.as_json ? as_json(request, *stages, measurements) : as_text(request, *stages, measurements);
}

}  // namespace elastic::cli
