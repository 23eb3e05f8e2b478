// The data set's families from applications, for launches of about 0.1 to 1.5 ms. They test the rule for the first
// plan, so do not tune it on them.

#include "families/applications.h"
#include "run_on_gpu.cuh"
#include "tenant.cuh"

namespace {

template <class F>
__global__ void run_family(const typename F::A* __restrict__ a, const typename F::B* __restrict__ b,
                           typename F::Out* __restrict__ out, unsigned n, unsigned k, unsigned width,
                           unsigned threads) {
  dataset::run_on_gpu<F>({a, b, out, n, k, width, threads});
}

template <class F>
Tenant family(unsigned log2_n, unsigned k = 1) {
  const dataset::Size size{1U << log2_n, k};
  const dataset::Shape shape = F::shape(size);
  const auto* a = random_array<typename F::A>(shape.a, 1);
  const auto* b = shape.b == 0 ? nullptr : random_array<typename F::B>(shape.b, 2);
  auto* out = random_array<typename F::Out>(shape.out);
  return {out, shape.out * sizeof *out / sizeof(unsigned), [=](cudaStream_t stream) {
            run_family<F><<<shape.threads / dataset::kBlockThreads, dataset::kBlockThreads, 0, stream>>>(
                a, b, out, size.n, size.k, size.width(), shape.threads);
          }};
}

}  // namespace

TENANT(unseen, sobel) { return family<dataset::Sobel>(27); }
TENANT(unseen, rotate) { return family<dataset::Rotate>(25, 8); }
TENANT(unseen, embedding) { return family<dataset::EmbeddingBag>(24, 40); }
TENANT(unseen, adam) { return family<dataset::AdamStep>(26); }
TENANT(unseen, layernorm) { return family<dataset::LayerNorm>(25, 2); }
TENANT(unseen, jpeg) { return family<dataset::TileTransform>(27); }
TENANT(unseen, atoms) { return family<dataset::LennardJones>(20, 64); }
TENANT(unseen, lattice) { return family<dataset::LatticeBoltzmann>(24); }
TENANT(unseen, rays) { return family<dataset::RaySpheres>(21, 128); }
TENANT(unseen, words) { return family<dataset::FindWords>(26, 32); }
