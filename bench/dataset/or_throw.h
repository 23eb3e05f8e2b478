#pragma once

#include <stdexcept>

#include "support/result.h"

namespace dataset {

template <class T>
T or_throw(elastic::Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

}  // namespace dataset
