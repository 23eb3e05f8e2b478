// Runs one job of the data set on the CPUs, as an ordinary OpenMP program for `elastic advise` to sample.

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "job.h"

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: dataset_job FAMILY N K");
  const auto number = [&](int place) { return static_cast<dataset::Word>(std::stoul(argv[place])); };
  const dataset::Job job{&dataset::kernel_named(argv[1]), {number(2), number(3)}};
  std::vector<char> a(job.bytes().a);
  std::vector<char> b(job.bytes().b);
  std::vector<char> out(job.bytes().out);
  job.kernel->fill_inputs({a.data(), b.data(), out.data()}, job.size);
  job.kernel->run_on_cpu({a.data(), b.data(), out.data()}, job.size, dataset::Order::parallel);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "dataset_job: %s\n", error.what());
  return 1;
}
