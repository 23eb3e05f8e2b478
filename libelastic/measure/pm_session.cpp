#include "measure/pm_session.h"

#if __has_include(<cupti_pmsampling.h>)

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <array>

#include "support/text.h"

// Makes one call, with the parameters of the type that is named after it.
#define ELASTIC_CALL(function, Type, ...) \
  call<decltype(&(function))>(#function, Type{.structSize = Type##_STRUCT_SIZE __VA_OPT__(, ) __VA_ARGS__})

namespace elastic::measure {
namespace {

constexpr std::uint64_t kNanosecondsPerSample = 200'000;
constexpr std::uint32_t kMostSamples = 1024;
constexpr std::size_t kBufferBytes = std::size_t{64} << 20;

class Session final : public PmSession {
 public:
  explicit Session(const Cupti& cupti) : cupti_(cupti) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  ~Session() override {
    problem_.clear();
    if (sampler_ != nullptr)
      ELASTIC_CALL(cuptiPmSamplingDisable, CUpti_PmSampling_Disable_Params, .pPmSamplingObject = sampler_);
    problem_.clear();
    if (host_ != nullptr)
      ELASTIC_CALL(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = host_);
    problem_.clear();
    ELASTIC_CALL(cuptiProfilerDeInitialize, CUpti_Profiler_DeInitialize_Params);
  }

  const std::string& problem() const { return problem_; }

  void begin(std::size_t device) {
    const std::vector<std::uint8_t> config = configuration_for(device);
    sampler_ =
        ELASTIC_CALL(cuptiPmSamplingEnable, CUpti_PmSampling_Enable_Params, .deviceIndex = device).pPmSamplingObject;
    ELASTIC_CALL(cuptiPmSamplingSetConfig, CUpti_PmSampling_SetConfig_Params, .pPmSamplingObject = sampler_,
                 .configSize = config.size(), .pConfig = config.data(), .hardwareBufferSize = kBufferBytes,
                 .samplingInterval = kNanosecondsPerSample,
                 .triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
    data_.resize(ELASTIC_CALL(cuptiPmSamplingGetCounterDataSize, CUpti_PmSampling_GetCounterDataSize_Params,
                              .pPmSamplingObject = sampler_, .pMetricNames = metrics_.data(),
                              .numMetrics = metrics_.size(), .maxSamples = kMostSamples)
                     .counterDataSize);
    ELASTIC_CALL(cuptiPmSamplingCounterDataImageInitialize, CUpti_PmSampling_CounterDataImage_Initialize_Params,
                 .pPmSamplingObject = sampler_, .counterDataSize = data_.size(), .pCounterData = data_.data());
    ELASTIC_CALL(cuptiPmSamplingStart, CUpti_PmSampling_Start_Params, .pPmSamplingObject = sampler_);
  }

  Result<std::vector<Sample>> stop() override {
    ELASTIC_CALL(cuptiPmSamplingStop, CUpti_PmSampling_Stop_Params, .pPmSamplingObject = sampler_);
    ELASTIC_CALL(cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData_Params, .pPmSamplingObject = sampler_,
                 .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size());
    const std::size_t count =
        ELASTIC_CALL(cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo_Params,
                     .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size())
            .numCompletedSamples;
    std::vector<Sample> samples;
    while (samples.size() < count && problem_.empty()) samples.push_back(read(samples.size()));
    if (!problem_.empty()) return Error{problem_};
    return samples;
  }

 private:
  /// After a failure it makes no further call, and its parameters come back as they were.
  template <class Function, class Parameters>
  Parameters call(const char* name, Parameters parameters) {
    if (!problem_.empty()) return parameters;
    const auto function = reinterpret_cast<Function>(cupti_.find(name));
    if (function == nullptr) {
      problem_ = concat("CUPTI lacks ", name);
    } else if (const CUptiResult status = function(&parameters); status != CUPTI_SUCCESS) {
      problem_ = concat(name, " gave error ", static_cast<int>(status));
    }
    return parameters;
  }

  std::vector<std::uint8_t> configuration_for(std::size_t device) {
    ELASTIC_CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
    const char* chip =
        ELASTIC_CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, .deviceIndex = device).pChipName;
    host_ = ELASTIC_CALL(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                         .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING, .pChipName = chip)
                .pHostObject;
    // Added one by one, they would need a pass each.
    ELASTIC_CALL(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = host_,
                 .ppMetricNames = metrics_.data(), .numMetrics = metrics_.size());
    std::vector<std::uint8_t> config(ELASTIC_CALL(cuptiProfilerHostGetConfigImageSize,
                                                  CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host_)
                                         .configImageSize);
    ELASTIC_CALL(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = host_,
                 .configImageSize = config.size(), .pConfigImage = config.data());
    return config;
  }

  Sample read(std::size_t index) {
    const auto times =
        ELASTIC_CALL(cuptiPmSamplingCounterDataGetSampleInfo, CUpti_PmSampling_CounterData_GetSampleInfo_Params,
                     .pPmSamplingObject = sampler_, .pCounterDataImage = data_.data(),
                     .counterDataImageSize = data_.size(), .sampleIndex = index);
    std::array<double, 4> percent{};
    ELASTIC_CALL(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                 .pHostObject = host_, .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size(),
                 .rangeIndex = index, .ppMetricNames = metrics_.data(), .numMetrics = metrics_.size(),
                 .pMetricValues = percent.data());
    const auto [warps, issue, reads, writes] = percent;
    return {std::chrono::nanoseconds(times.startTimestamp),
            std::chrono::nanoseconds(times.endTimestamp),
            {warps / 100, issue / 100, (reads + writes) / 100}};
  }

  const Cupti& cupti_;
  std::array<const char*, 4> metrics_ = {"sm__warps_active.avg.pct_of_peak_sustained_elapsed",
                                         "sm__inst_executed.avg.pct_of_peak_sustained_elapsed",
                                         "dram__read_throughput.avg.pct_of_peak_sustained_elapsed",
                                         "dram__write_throughput.avg.pct_of_peak_sustained_elapsed"};
  CUpti_Profiler_Host_Object* host_ = nullptr;
  CUpti_PmSampling_Object* sampler_ = nullptr;
  std::vector<std::uint8_t> data_;
  std::string problem_;
};

}  // namespace

Result<std::unique_ptr<PmSession>> PmSession::start(const Cupti& cupti, CUdevice device) {
  auto session = std::make_unique<Session>(cupti);
  session->begin(static_cast<std::size_t>(device));
  if (!session->problem().empty()) return Error{session->problem()};
  return std::unique_ptr<PmSession>(std::move(session));
}

}  // namespace elastic::measure

#else

elastic::Result<std::unique_ptr<elastic::measure::PmSession>> elastic::measure::PmSession::start(const Cupti&,
                                                                                                 CUdevice) {
  return Error{"the library was built with a CUDA older than 12.6"};
}

#endif
