#include "commands/doctor/machine.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <stdexcept>

#include "commands/doctor/driver_calls.h"
#include "support/file_descriptor.h"
#include "support/text.h"

namespace elastic::cli {
namespace {

// Without persistence mode, each GPU takes seconds to wake.
constexpr int kPatienceSeconds = 60;

/// Small enough to cross a pipe in one piece.
struct Answer {
  struct Gpu {
    std::array<char, 64> name;
    std::uint32_t architecture;
    std::uint32_t sms;
  };
  int driver_version;
  std::size_t gpu_count;
  std::array<Gpu, 32> gpus;
  std::array<char, 512> problem;
};

void ask_driver(Answer& answer) {
  const auto cuda = DriverCalls::load();
  if (!cuda) throw std::runtime_error(cuda.error().message);
  cuda->check(cuda->cuDriverGetVersion(&answer.driver_version), "reading the driver's version");
  cuda->check(cuda->cuInit(0), "starting CUDA");
  int count = 0;
  cuda->check(cuda->cuDeviceGetCount(&count), "counting the GPUs");
  if (count == 0) throw std::runtime_error("the driver sees no GPU");
  for (int ordinal = 0; ordinal < count && answer.gpu_count < answer.gpus.size(); ++ordinal, ++answer.gpu_count) {
    Answer::Gpu& gpu = answer.gpus.at(answer.gpu_count);
    CUdevice device = 0;
    cuda->check(cuda->cuDeviceGet(&device, ordinal), "opening a GPU");
    cuda->check(cuda->cuDeviceGetName(gpu.name.data(), gpu.name.size() - 1, device), "reading a GPU's name");
    gpu.architecture = 10 * cuda->attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                       cuda->attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    gpu.sms = cuda->attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  }
}

[[noreturn]] void answer_into(const FileDescriptor& pipe) {
  Answer answer{};
  try {
    ask_driver(answer);
  } catch (const std::exception& error) {
    std::snprintf(answer.problem.data(), answer.problem.size(), "%s", error.what());
  }
  ::_exit(::write(pipe.get(), &answer, sizeof answer) > 0 ? 0 : 1);
}

}  // namespace

Machine survey_machine() {
  std::array ends = {-1, -1};
  if (::pipe(ends.data()) != 0) return {.problem = system_error("make", "a pipe").message};
  const FileDescriptor read_end(ends[0]);
  const pid_t child = ::fork();
  if (const FileDescriptor write_end(ends[1]); child == 0) answer_into(write_end);
  if (child < 0) return {.problem = system_error("start", "a process").message};

  pollfd watched{read_end.get(), POLLIN};
  if (::poll(&watched, 1, kPatienceSeconds * 1000) <= 0) {
    ::kill(child, SIGKILL);
    return {.problem = concat("the driver did not answer in ", kPatienceSeconds, " s")};
  }
  Answer answer{};
  const bool has_answered = ::read(read_end.get(), &answer, sizeof answer) == sizeof answer;
  ::waitpid(child, nullptr, 0);
  if (!has_answered) return {.problem = "the driver crashed"};

  Machine machine{.driver_version = answer.driver_version, .problem = answer.problem.data()};
  for (std::size_t index = 0; index < answer.gpu_count; ++index) {
    const Answer::Gpu& gpu = answer.gpus.at(index);
    machine.gpus.push_back({gpu.name.data(), gpu.architecture, gpu.sms});
  }
  return machine;
}

}  // namespace elastic::cli
