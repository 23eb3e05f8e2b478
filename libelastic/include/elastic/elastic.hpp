// The C interface for C++17 and the CUDA runtime. Failures are thrown. docs/reference/api.md is the manual.
#pragma once

#include <cuda_runtime_api.h>
#include <elastic/elastic.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace elastic {

class Blocks;

class Failure : public std::runtime_error {
 public:
  Failure(elastic_status status, const std::string& cause) : std::runtime_error(cause), status_(status) {}
  elastic_status status() const noexcept { return status_; }

 private:
  elastic_status status_;
};

inline void throw_on_failure(elastic_status status) {
  if (status != ELASTIC_OK) throw Failure(status, elastic_last_error());
}

inline void throw_on_failure(cudaError_t status) {
  if (status != cudaSuccess) throw Failure(ELASTIC_CUDA_ERROR, cudaGetErrorString(status));
}

using Size = elastic_size;

constexpr Size share(double of_each_sm) { return {of_each_sm, 0, 0, 0}; }
constexpr Size workers(unsigned blocks) { return {0, blocks, 0, 0}; }
constexpr Size sms(unsigned first, unsigned count, double of_each = 1) { return {of_each, 0, first, count}; }

/// What goes between `<<<` and `>>>`, and the size.
struct Config {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  Size size{};
};

/// Owns the handle of a launch that can be resized. The launch goes on without it.
class Job {
 public:
  Job() = default;
  explicit Job(elastic_job* handle) noexcept : handle_(handle) {}

  void resize(Size size) { throw_on_failure(elastic_job_resize(get(), &size)); }
  bool is_done() const {
    int done = 0;
    throw_on_failure(elastic_job_is_done(get(), &done));
    return done != 0;
  }
  elastic_job* get() const noexcept { return handle_.get(); }

 private:
  struct Destroy {
    void operator()(elastic_job* handle) const noexcept { elastic_job_destroy(handle); }
  };
  std::unique_ptr<elastic_job, Destroy> handle_;
};

namespace detail {

/// Static, because each source file has its own choice of the default stream.
static inline cudaStream_t named(cudaStream_t stream) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (stream == nullptr) return cudaStreamPerThread;
#endif
  return stream;
}

template <class... Parameters>
inline constexpr bool kTakesBlocks =
    std::is_same_v<std::tuple_element_t<sizeof...(Parameters), std::tuple<void*, Parameters...>>, Blocks>;

template <class... Parameters>
elastic_launch_config config_for(void (*kernel)(Parameters...), const Config& config, cudaStream_t stream) {
  elastic_launch_config full = ELASTIC_LAUNCH_INIT;
  full.symbol = reinterpret_cast<const void*>(kernel);
  throw_on_failure(cudaGetFuncBySymbol(&full.function, full.symbol));
  full.blocks_parameter = kTakesBlocks<Parameters...> ? sizeof...(Parameters) : 0;
  full.grid = {config.grid.x, config.grid.y, config.grid.z};
  full.block = {config.block.x, config.block.y, config.block.z};
  full.shared_bytes = config.shared_bytes > ~0U ? ~0U : static_cast<unsigned>(config.shared_bytes);
  full.stream = stream;
  full.size = config.size;
  return full;
}

/// Converts each argument to its parameter's type, as a call would.
template <class Parameters, class Places>
struct Caller;

template <class Parameters, std::size_t... Place>
struct Caller<Parameters, std::index_sequence<Place...>> {
  static void launch(const elastic_launch_config& config, elastic_job** job,
                     std::tuple_element_t<Place, Parameters>... arguments) {
    void* pointers[] = {std::addressof(arguments)..., nullptr};
    throw_on_failure(elastic_launch(&config, pointers, job));
  }
};

template <class... Parameters>
using CallerOf = Caller<std::tuple<Parameters...>,
                        std::make_index_sequence<sizeof...(Parameters) - (kTakesBlocks<Parameters...> ? 1 : 0)>>;

}  // namespace detail

/// Like `kernel<<<...>>>(arguments...)`. A last parameter of the type Blocks takes no argument.
template <class... Parameters, class... Arguments>
static void launch(void (*kernel)(Parameters...), const Config& config, Arguments&&... arguments) {
  detail::CallerOf<Parameters...>::launch(detail::config_for(kernel, config, detail::named(config.stream)), nullptr,
                                          std::forward<Arguments>(arguments)...);
}

template <class... Parameters, class... Arguments>
[[nodiscard]] static Job launch_resizable(void (*kernel)(Parameters...), const Config& config,
                                          Arguments&&... arguments) {
  elastic_job* job = nullptr;
  detail::CallerOf<Parameters...>::launch(detail::config_for(kernel, config, detail::named(config.stream)), &job,
                                          std::forward<Arguments>(arguments)...);
  return Job(job);
}

template <class... Parameters>
static void prepare(void (*kernel)(Parameters...), const Config& config) {
  const elastic_launch_config full = detail::config_for(kernel, config, detail::named(config.stream));
  throw_on_failure(elastic_prepare(&full));
}

template <class... Parameters>
static elastic_kernel_info describe(void (*kernel)(Parameters...), const Config& config) {
  const elastic_launch_config full = detail::config_for(kernel, config, detail::named(config.stream));
  elastic_kernel_info info = ELASTIC_KERNEL_INFO_INIT;
  throw_on_failure(elastic_describe(&full, &info));
  return info;
}

/// Borrows a stream. Name a default stream: cudaStreamLegacy or cudaStreamPerThread.
class StreamRef {
 public:
  explicit StreamRef(cudaStream_t stream) noexcept : stream_(stream) {}

  void set_share(double of_gpu) const { throw_on_failure(elastic_stream_set_share(stream_, of_gpu)); }
  void set_weight(double weight) const { throw_on_failure(elastic_stream_set_weight(stream_, weight)); }
  void set_class(elastic_class latency_class) const {
    throw_on_failure(elastic_stream_set_class(stream_, latency_class));
  }
  void set_latency(double milliseconds) const { throw_on_failure(elastic_stream_set_latency(stream_, milliseconds)); }
  elastic_stream_info describe() const {
    elastic_stream_info info = ELASTIC_STREAM_INFO_INIT;
    throw_on_failure(elastic_stream_describe(stream_, &info));
    return info;
  }

  operator cudaStream_t() const noexcept { return stream_; }  // NOLINT(google-explicit-constructor)

 protected:
  cudaStream_t stream_;
};

/// Owns a stream that does not wait for the legacy stream.
class Stream : public StreamRef {
 public:
  Stream() : StreamRef(nullptr) { throw_on_failure(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  Stream(Stream&& other) noexcept : StreamRef(std::exchange(other.stream_, nullptr)) {}
  Stream& operator=(Stream&& other) noexcept {
    std::swap(stream_, other.stream_);
    return *this;
  }
  ~Stream() {
    if (stream_ == nullptr) return;
    // The library keeps a stream's settings until they are lifted.
    elastic_stream_set_share(stream_, 0);
    elastic_stream_set_weight(stream_, 0);
    elastic_stream_set_latency(stream_, 0);
    elastic_stream_set_class(stream_, ELASTIC_CLASS_DEFAULT);
    cudaStreamDestroy(stream_);
  }
};

}  // namespace elastic
