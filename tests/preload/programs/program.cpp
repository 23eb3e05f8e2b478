#include "tests/preload/programs/program.h"

#include <dirent.h>
#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <thread>

#include "tests/support/fake_driver/record.h"

namespace program {
namespace {

auto& options() { return fake::forever<std::map<std::string, std::string>>(); }
auto& scenarios() { return fake::forever<std::map<std::string, void (*)()>>(); }

}  // namespace

Scenario::Scenario(const char* name, void (*run)()) {
  if (!scenarios().emplace(name, run).second) std::abort();
}

std::string option(const std::string& name, const std::string& otherwise) {
  return options().contains(name) ? options().at(name) : otherwise;
}

int number_option(const std::string& name, int otherwise) { return std::stoi(option(name, std::to_string(otherwise))); }

void check(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  print_fact("gave_up_on", status);
  std::exit(3);
}

void print_fact(const std::string& name, unsigned long long value) {
  std::printf("{\"%s\": %llu}\n", name.c_str(), value);
}

std::size_t count_threads() {
  DIR* folder = opendir("/proc/self/task");
  std::size_t threads = 0;
  while (const dirent* entry = readdir(folder)) threads += entry->d_name[0] == '.' ? 0 : 1;
  closedir(folder);
  return threads;
}

bool is_told_to_stop() {
  std::this_thread::sleep_for(std::chrono::microseconds(200));
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&input, 1, 0) > 0;
}

CUcontext open_device(CUdevice device) {
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));
  return context;
}

CUstream create_stream() {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return stream;
}

}  // namespace program

int main(int count, char** words) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (int i = 2; i < count; ++i) {
    const std::string word = words[i];
    program::options()[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  if (count < 2 || !program::scenarios().contains(words[1])) {
    std::fputs("usage: scenarios SCENARIO [NAME=VALUE...]\n", stderr);
    return 2;
  }
  program::scenarios().at(words[1])();
}
