#include "predict/counts.h"

#include <algorithm>

#include "predict/sample.h"

namespace elastic::predict {

void Counts::add(const Counts& other, double times) {
  executed.add(other.executed, times);
  issued.add(other.issued, times);
  for (const auto& [name, count] : kCountNames) this->*count += times * other.*count;
}

void Counts::limit() {
  for (Mix* mix : {&executed, &issued}) {
    for (double& count : mix->counts) count = std::min(count, kMostCount);
  }
  for (const auto& [name, count] : kCountNames) this->*count = std::min(this->*count, kMostCount);
}

}  // namespace elastic::predict
