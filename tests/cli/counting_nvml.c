// An NVML of one GPU, which has used a joule for each byte of the file `joules` in the working folder.
#include <stdio.h>
#include <sys/stat.h>

int nvmlInit_v2(void) { return 0; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 1;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  *device = NULL;
  return index != 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  *device = NULL;
  return uuid == NULL;
}

int nvmlDeviceGetUUID(void* device, char* uuid, unsigned size) {
  snprintf(uuid, size, "GPU-0");
  return device != NULL;
}

int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* millijoules) {
  struct stat status;
  *millijoules = stat("joules", &status) == 0 ? 1000ULL * status.st_size : 0;
  return device != NULL;
}
