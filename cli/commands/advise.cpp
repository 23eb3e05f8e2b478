#include "commands/advise/advice.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <limits>
#include <memory>

#include "commands/advise/built_in.h"
#include "commands/advise/program_advice.h"
#include "commands/commands.h"
#include "predict/inputs.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

constexpr std::uint64_t kLongestAxis = std::numeric_limits<std::int32_t>::max();
constexpr std::size_t kMostPartners = 3;
constexpr double kLeastThroughputOfPartners = 1.1;

struct AdviseRequest {
  Input input;
  std::string device;
  std::string model;
  std::string kernel;
  predict::Launch launch{{65536, 1, 1}, {256, 1, 1}};
  std::string option_for_kernels;  ///< The last that was given.
  std::vector<std::string> program;
  bool is_resident = false;
  bool has_described_cpus = false;
  bool explains = false;
  bool as_json = false;
};

/// A number that is left out would move the later ones to other places.
bool has_gap(std::string_view list) {
  return list.starts_with(',') || list.ends_with(',') || list.find(",,") != std::string_view::npos;
}

Option extent_option(std::string name, std::string help, predict::Extent& extent, double most) {
  return {std::move(name), "X[,Y[,Z]]", std::move(help), [&extent, most](const std::string& text) -> Result<> {
            const Error error{concat(in_quotes(text), " is not one to three numbers whose product is from 1 to ",
                                     static_cast<std::uint64_t>(most))};
            const std::vector<std::string_view> parts = split(text, ",");
            if (parts.empty() || parts.size() > extent.size() || has_gap(text)) return error;
            extent = {1, 1, 1};
            for (std::size_t axis = 0; axis < parts.size(); ++axis) {
              const std::uint64_t length = whole_number(parts[axis]).value_or(0);
              if (length == 0 || static_cast<double>(length) > most) return error;
              if (length > kLongestAxis) return Error{concat(in_quotes(text), " has a number above ", kLongestAxis)};
              extent[axis] = static_cast<std::uint32_t>(length);
            }
            return predict::volume_of(extent) <= most ? Result<>() : error;
          }};
}

Result<> take_arguments(const std::string& text, predict::Launch& launch) {
  if (has_gap(text)) return Error{concat(in_quotes(text), " leaves an argument out: write _ for it")};
  launch.arguments.clear();
  for (const std::string_view word : split(text, ",")) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (word != "_" && (error != std::errc() || end != word.data() + word.size())) {
      return Error{concat(in_quotes(word), " is not an integer or _")};
    }
    launch.arguments.push_back(word == "_" ? predict::Argument() : predict::argument_of(number));
  }
  return {};
}

std::optional<Answer> answer_of(const std::optional<predict::Classifier>& classifier, const predict::Inputs& inputs) {
  if (!classifier) return std::nullopt;
  return Answer{classifier->by_forest(inputs), classifier->by_tree(inputs), classifier->path_of_tree(inputs)};
}

std::vector<Partner> partners_of(const KernelAdvice& kernel, const Advice& advice) {
  std::vector<std::pair<double, const KernelAdvice*>> ranked;
  for (const KernelAdvice& other : advice.kernels) {
    if (&other == &kernel || !other.does_work()) continue;
    const double throughput = predict::joint_throughput(*kernel.seconds, *other.seconds);
    if (throughput >= kLeastThroughputOfPartners) ranked.emplace_back(-throughput, &other);
  }
  const std::size_t count = std::min(ranked.size(), kMostPartners);
  std::partial_sort(ranked.begin(), ranked.begin() + count, ranked.end());
  std::vector<Partner> partners;
  for (const auto& [negated, other] : std::span(ranked).first(count)) {
    Partner& partner = partners.emplace_back(Partner{other->name, -negated});
    if (!advice.model || !advice.model->first_plan) continue;
    partner.first_plan = advice.model->first_plan->by_forest(
        predict::pair_inputs(*kernel.features, *other->features, *advice.device->gpu));
  }
  return partners;
}

void add_predictions(Advice& advice) {
  const predict::Gpu& gpu = *advice.device->gpu;
  for (KernelAdvice& kernel : advice.kernels) {
    if (kernel.features) kernel.seconds = predict::seconds_on(gpu, *kernel.features);
  }
  for (KernelAdvice& kernel : advice.kernels) {
    if (!kernel.is_asked_for || !kernel.does_work()) continue;
    kernel.partners = partners_of(kernel, advice);
    if (!advice.model) continue;
    const predict::Inputs inputs = predict::kernel_inputs(*kernel.features, gpu, advice.device->host, advice.data);
    const bool is_resident = advice.data == predict::Data::resident && advice.model->resident_speedup;
    kernel.speedup = answer_of(is_resident ? advice.model->resident_speedup : advice.model->speedup, inputs);
    if (gpu.watts && advice.device->host.watts) kernel.energy_delay = answer_of(advice.model->energy_delay, inputs);
  }
}

/// Such as "h100, h200 or ".
std::string built_in_names() {
  std::string names;
  for (const auto& [name, text] : built_in_devices()) names += concat(names.empty() ? "" : ", ", name);
  return names.empty() ? names : names + " or ";
}

Result<predict::Device> device_named(const std::string& name) {
  const auto devices = built_in_devices();
  if (const auto found = devices.find(lower_case(name)); found != devices.end())
    return predict::device_from_json(found->second);
  std::error_code error;
  if (std::filesystem::exists(name, error) || error) return predict::read_device(name);
  return Error{
      concat("there is no device ", in_quotes(name), ": give ", built_in_names(), "the path of a description")};
}

Result<Target> target_of(const AdviseRequest& request) {
  Target target{.data = request.is_resident ? predict::Data::resident : predict::Data::copied,
                .has_described_cpus = request.has_described_cpus};
  if (!request.device.empty()) {
    const Result<predict::Device> device = device_named(request.device);
    if (!device) return device.error();
    if (!device->gpu) return Error{concat(request.device, " describes no GPU")};
    target.device = *device;
  }
  if (!request.model.empty() || (target.device && *kBuiltInModel != '\0')) {
    Result<predict::Model> model =
        request.model.empty() ? predict::model_from_json(kBuiltInModel) : predict::read_model(request.model);
    if (!model) return model.error();
    target.model = *std::move(model);
  }
  return target;
}

Result<std::string> advise_on_kernels(const AdviseRequest& request, const Target& target) {
  Advice advice{target, request.launch};
  auto kernels = kernels_to_advise_on(request.input, request.kernel, request.launch, advice.device.has_value());
  if (!kernels) return kernels.error();
  advice.kernels = *std::move(kernels);
  if (advice.device) add_predictions(advice);
  std::erase_if(advice.kernels, [](const KernelAdvice& kernel) { return !kernel.is_asked_for; });
  return request.as_json ? advice_as_json(advice) : advice_as_text(advice, request.explains);
}

Result<std::string> advise(const AdviseRequest& request) {
  const Result<Target> target = target_of(request);
  if (!target) return target.error();
  if (request.program.empty()) return advise_on_kernels(request, *target);
  const Result<ProgramAdvice> advice = advise_on_program(request.program, *target);
  if (!advice) return advice.error();
  return request.as_json ? advice_as_json(*advice) : advice_as_text(*advice, request.explains);
}

/// Empty if it is sound.
std::string fault_of(const AdviseRequest& request) {
  if (request.program.empty() && request.input.path.empty()) return "FILE is required, or a command after --";
  if (!request.program.empty() && !request.option_for_kernels.empty())
    return concat(request.option_for_kernels, " is for kernels, and cannot go with a command to run");
  if (request.program.empty() && request.has_described_cpus) return "--device-cpus needs a command after --";
  if (request.device.empty() && request.has_described_cpus) return "--device-cpus needs --device";
  return request.device.empty() && !request.model.empty() ? "--model needs --device" : "";
}

}  // namespace

Command advise_command() {
  constexpr double kMostBlocks = 1e15;
  constexpr double kMostBlockThreads = 1024;
  const auto request = std::make_shared<AdviseRequest>();
  const auto for_kernels = [&given = request->option_for_kernels](Option option) {
    option.is_required = false;
    option.take = [&given, name = option.name, take = option.take](const std::string& text) {
      given = name;
      return take(text);
    };
    return option;
  };
  return {
      .name = "advise",
      .summary = "Predict whether the GPU pays, for a file's kernels or an OpenMP program's run, and what limits them",
      .options =
          {for_kernels(file_argument(request->input)), for_kernels(architecture_option(request->input)),
           text_option("--device", "DEVICE",
                       concat("The machine to predict for: ", built_in_names(), "a description's file"),
                       request->device),
           text_option("--model", "FILE", "Your own trained models; needs --device", request->model),
           flag("--resident", "Leave out copies to and from the GPU, for data that stays there", request->is_resident),
           flag("--device-cpus", "Compare a command with the CPUs of --device, and not with its run here",
                request->has_described_cpus),
           for_kernels(text_option("--kernel", "NAME", "Only this kernel", request->kernel)),
           for_kernels(
               extent_option("--grid", "Blocks in the grid; 65536 by default", request->launch.grid, kMostBlocks)),
           for_kernels(extent_option("--block", "Threads in a block; 256 by default", request->launch.block,
                                     kMostBlockThreads)),
           for_kernels({"--arguments", "A,B,...", "The kernel's arguments in order: integers, and _ for the others",
                        [&launch = request->launch](const std::string& text) { return take_arguments(text, launch); }}),
           flag("--explain", "Show the steps by which a decision tree reaches each prediction, or a region's features",
                request->explains),
           flag("--json", "Print JSON", request->as_json)},
      .examples = {{"elastic advise --device h100 ./app", "What limits each kernel, and what could run beside it?"},
                   {"elastic advise --device h100 --kernel blur --grid 4096 --arguments _,_,1024 ./app",
                    "Does the GPU pay for this launch?"},
                   {"elastic advise --device h100 -- ./solver 4096", "Is this OpenMP program worth a port to CUDA?"}},
      .action =
          [request] {
            const std::string fault = fault_of(*request);
            return fault.empty() ? print(advise(*request)) : fail(kBadUsage, fault);
          },
      .program = &request->program,
      .program_is_optional = true};
}

}  // namespace elastic::cli
