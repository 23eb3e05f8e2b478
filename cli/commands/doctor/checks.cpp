#include "commands/doctor/checks.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>

#include "commands/doctor/machine.h"
#include "commands/doctor/self_test_ptx.h"
#include "image/image.h"
#include "mps/control.h"
#include "prepare/compiler.h"
#include "prepare/site_cache.h"
#include "process/preload.h"
#include "support/cuda_libraries.h"
#include "support/energy.h"
#include "support/files.h"
#include "support/options.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

using Status = Finding::Status;

constexpr int kOldestDriver = 12050;

Finding check_library() {
  const auto library = find_library();
  if (library) return {"library", Status::ok, *library};
  return {"library", Status::failed, library.error().message, "Copy or install lib/ along with bin/."};
}

Finding check_settings(const LoadedOptions& loaded) {
  if (!loaded.problems.empty()) {
    return {"settings", Status::failed, loaded.problems.front(), "Correct it: until then, every kernel runs native."};
  }
  const std::string detail = concat("the policy is ", name_of(loaded.options.policy));
  if (loaded.options.policy != Policy::off) return {"settings", Status::ok, detail};
  return {"settings", Status::warning, detail, "Unset ELASTIC_POLICY, or take `policy` out of the settings file."};
}

Finding check_driver(const Machine& machine) {
  const int version = machine.driver_version;
  if (version == 0) {
    return {"driver", Status::failed, machine.problem,
            "Install NVIDIA's driver, 555 or later. Start a container with --gpus all."};
  }
  const std::string detail = concat("for CUDA ", version / 1000, '.', version % 1000 / 10);
  if (version >= kOldestDriver) return {"driver", Status::ok, detail};
  return {"driver", Status::failed, detail, "Update it to 555 (CUDA 12.5) or later."};
}

std::vector<Finding> check_gpus(const Machine& machine) {
  if (machine.driver_version == 0) return {{"GPU", Status::skipped, "there is no driver to ask"}};
  std::vector<Finding> findings;
  for (const InstalledGpu& gpu : machine.gpus) {
    Finding finding{"GPU", Status::ok,
                    concat(gpu.name, ", sm_", gpu.architecture, ", ", gpu.sms, " SMs; kernels are rewritten from ",
                           image::is_patchable(gpu.architecture) ? "machine code or PTX" : "PTX only")};
    if (gpu.architecture < kOldestArchitecture) {
      finding.status = Status::failed;
      finding.remedy = "It needs sm_75 or later. Hide this GPU with CUDA_VISIBLE_DEVICES.";
    }
    findings.push_back(std::move(finding));
  }
  if (!machine.problem.empty()) {
    findings.push_back({"GPU", Status::failed, machine.problem,
                        "See what nvidia-smi says, and whether CUDA_VISIBLE_DEVICES hides the GPUs."});
  }
  return findings;
}

std::string how_to_install(const Machine& machine, std::string_view wheel) {
  const bool is_cuda_12 = machine.driver_version / 1000 == 12;
  return concat("Install the CUDA ", is_cuda_12 ? "12 " : "", "toolkit and set CUDA_HOME, or: pip install ", wheel,
                is_cuda_12 ? "-cu12" : "");
}

Finding check_compiler(const Machine& machine) {
  const std::uint32_t architecture = machine.gpus.empty() ? kOldestArchitecture : machine.gpus.front().architecture;
  std::string first_problem;
  for (const std::string& path : find_cuda_libraries("nvJitLink")) {
    prepare::Compiler compiler({.driver_version = machine.driver_version, .libraries = std::vector{path}});
    const auto cubin = compiler.compile(kSelfTestPtx, {}, architecture);
    if (cubin) return {"nvJitLink", Status::ok, path};
    if (first_problem.empty()) first_problem = cubin.error().message;
  }
  return {"nvJitLink", Status::failed,
          first_problem.empty() ? "not found, so no kernel can be rewritten from PTX" : first_problem,
          how_to_install(machine, "nvidia-nvjitlink")};
}

Finding check_cupti(const Machine& machine) {
  std::string first_problem;
  for (const std::string& path : find_cuda_libraries("cupti")) {
    const std::uint64_t major = whole_number(path.substr(path.rfind('.') + 1)).value_or(0);
    const bool is_too_new =
        machine.driver_version != 0 && major * 1000 > static_cast<std::uint64_t>(machine.driver_version);
    if (!is_too_new && ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr) return {"CUPTI", Status::ok, path};
    if (first_problem.empty()) first_problem = is_too_new ? path + " is too new for the driver" : ::dlerror();
  }
  return {"CUPTI", Status::warning,
          concat(first_problem.empty() ? "not found" : first_problem,
                 ", so ELASTIC_CUPTI and ELASTIC_PM_SAMPLING do nothing"),
          how_to_install(machine, "nvidia-cuda-cupti")};
}

Finding check_energy() {
  const EnergyMeter meter;
  const auto has_counter = [&](const std::string& uuid) { return meter.joules_of(uuid).has_value(); };
  if (std::ranges::any_of(meter.uuids(), has_counter)) return {"NVML", Status::ok, "energy can be read"};
  return {"NVML", Status::warning, "energy cannot be read",
          "Only reports and `elastic compare` miss it. It needs the driver's libnvidia-ml.so.1."};
}

Finding check_cache(const Options& options) {
  const auto unusable = [](const std::string& cause, const char* remedy) {
    return Finding{"cache", Status::warning, cause + "; kernels are compiled on every run", remedy};
  };
  if (options.cache_bytes == 0) return unusable("it is turned off", "Unset ELASTIC_CACHE_MB.");
  const char* remedy = "Set ELASTIC_CACHE_DIR to a folder that only you can write to.";
  if (options.cache_dir.empty()) return unusable("HOME is unset", remedy);
  const auto folder = open_private_folder(options.cache_dir);
  if (!folder) return unusable(folder.error().message, remedy);
  if (::access(folder->c_str(), W_OK) != 0) return unusable(*folder + " cannot be written to", remedy);
  return {"cache", Status::ok, *folder};
}

Finding check_site_cache(const std::string& folder) {
  const auto opened = prepare::open_site_folder(folder);
  if (opened) return {"site cache", Status::ok, folder};
  return {"site cache", Status::warning, opened.error().message + "; it is not used",
          "ELASTIC_SITE_CACHE_DIR must belong to root or to you, be readable by you, and be writable by nobody else."};
}

Finding check_mps() {
  const auto folder = mps::configured_pipe_folder();
  const mps::Health health = folder ? mps::health_of(*folder) : mps::Health::absent;
  if (folder && health == mps::Health::answering) {
    return {"MPS", Status::ok, concat("running in ", *folder, ", so processes can share the GPU")};
  }
  if (folder && health == mps::Health::hung) {
    return {
        "MPS", Status::warning, concat("the control daemon in ", *folder, " does not answer"),
        "CUDA programs may wait for it for ever. Have it restarted, or set CUDA_MPS_PIPE_DIRECTORY to another folder."};
  }
  if (mps::find_control_program()) return {"MPS", Status::ok, "`elastic run --share` starts it for several processes"};
  return {"MPS", Status::warning, concat(mps::kControlProgram, " is not on the PATH, so processes take turns"),
          "Only `elastic run --share` needs it. Install the driver's nvidia-cuda-mps or nvidia-compute-utils package."};
}

}  // namespace

std::vector<Finding> check_installation() {
  const Machine machine = survey_machine();
  const LoadedOptions loaded = load_options();
  std::vector<Finding> findings = {check_library(), check_settings(loaded), check_driver(machine)};
  std::ranges::move(check_gpus(machine), std::back_inserter(findings));
  findings.insert(findings.end(), {check_compiler(machine), check_cupti(machine), check_energy(),
                                   check_cache(loaded.options), check_mps()});
  if (!loaded.options.site_cache_dir.empty()) findings.push_back(check_site_cache(loaded.options.site_cache_dir));
  return findings;
}

}  // namespace elastic::cli
