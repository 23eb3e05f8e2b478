// PM sampling for the fake libcupti: a sample from the middle of each kernel that it has recorded.

#if __has_include(<cupti_pmsampling.h>)

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <cstdlib>
#include <span>
#include <string_view>

#include "tests/support/fake_driver/cupti.h"
#include "tests/support/fake_driver/record.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)

#define SUCCEEDS(function, Type) \
  CUptiResult function(Type*) { return CUPTI_SUCCESS; }

SUCCEEDS(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params)
SUCCEEDS(cuptiProfilerDeInitialize, CUpti_Profiler_DeInitialize_Params)
SUCCEEDS(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params)
SUCCEEDS(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params)
SUCCEEDS(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params)
SUCCEEDS(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params)
SUCCEEDS(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params)
SUCCEEDS(cuptiPmSamplingGetCounterDataSize, CUpti_PmSampling_GetCounterDataSize_Params)
SUCCEEDS(cuptiPmSamplingCounterDataImageInitialize, CUpti_PmSampling_CounterDataImage_Initialize_Params)
SUCCEEDS(cuptiPmSamplingStart, CUpti_PmSampling_Start_Params)
SUCCEEDS(cuptiPmSamplingStop, CUpti_PmSampling_Stop_Params)
SUCCEEDS(cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData_Params)

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params* given) {
  fake::Record("counters_taken").write();
  given->pPmSamplingObject = reinterpret_cast<CUpti_PmSampling_Object*>(&fake::forever<int>());
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params* /*given*/) {
  fake::Record("counters_freed").write();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* /*given*/) {
  return std::getenv("FAKE_CUPTI_NO_COUNTERS") == nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* given) {
  given->numCompletedSamples = fake::flushed_activities().size();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params* given) {
  const fake::Activity& activity = fake::flushed_activities().at(given->sampleIndex);
  given->startTimestamp = (activity.start + activity.end) / 2;
  given->endTimestamp = given->startTimestamp + 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* given) {
  const bool streams = std::string_view(fake::flushed_activities().at(given->rangeIndex).name).starts_with("bandwidth");
  double* value = given->pMetricValues;
  for (const std::string_view metric : std::span(given->ppMetricNames, given->numMetrics)) {
    if (metric.starts_with("dram__")) {
      *value++ = streams ? 45 : 0;
    } else {
      *value++ = streams && metric.starts_with("sm__inst") ? 5 : 100;
    }
  }
  return CUPTI_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)

#endif
