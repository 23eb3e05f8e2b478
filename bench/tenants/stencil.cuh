#pragma once

#include "tenant.cuh"

// One step of heat flow over rows of a grid whose sides wrap round. A block has 32 by 8 threads.
static __global__ void diffuse(float* out, const float* in, unsigned side, unsigned first_row) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = first_row + blockIdx.y * blockDim.y + threadIdx.y;
  const auto at = [=](unsigned column, unsigned row) { return in[(row & (side - 1)) * side + (column & (side - 1))]; };
  out[y * side + x] = 0.6f * at(x, y) + 0.1f * (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1));
}

// `side` is a power of two, and `rows` a multiple of 8.
static void diffuse_rows(float* out, const float* in, unsigned side, unsigned first_row, unsigned rows,
                         cudaStream_t stream) {
  diffuse<<<dim3(side / 32, rows / 8), dim3(32, 8), 0, stream>>>(out, in, side, first_row);
}
