/* libelastic's C interface. docs/reference/api.md is its manual. Later releases only add to it.
 * Any thread may call anything. */
#ifndef ELASTIC_ELASTIC_H
#define ELASTIC_ELASTIC_H

#include <stddef.h>
#include <stdint.h>

#define ELASTIC_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C. */

/* What cudaStream_t and CUstream, and cudaFunction_t and CUfunction, point to. A null stream is the legacy stream. */
struct CUstream_st;
struct CUfunc_st;

typedef enum elastic_status {
  ELASTIC_OK = 0,
  ELASTIC_INVALID_ARGUMENT = 1,
  ELASTIC_UNAVAILABLE = 2, /* no driver, no current context, a forked child, or the policy `off` */
  ELASTIC_NO_PTX = 3,
  ELASTIC_NOT_ELASTIC = 4, /* the kernel, or this launch of it, could not run rewritten with the same results */
  ELASTIC_NO_COMPILER = 5, /* nvJitLink is missing, or failed */
  ELASTIC_BUSY = 6,        /* the GPU never came to rest, so nothing could be loaded; it may work later */
  ELASTIC_CAPTURING = 7,
  ELASTIC_LIMIT = 8,
  ELASTIC_NOT_INTERPOSED = 9, /* the library does not see this process's ordinary launches */
  ELASTIC_CUDA_ERROR = 10,
  ELASTIC_INTERNAL_ERROR = 11
} elastic_status;

/* "MAJOR.MINOR.PATCH" */
ELASTIC_API const char* elastic_version(void);
/* What a status means. Never null. */
ELASTIC_API const char* elastic_status_message(elastic_status status);
/* The cause of this thread's last failure, in one line. It holds until the thread's next call. */
ELASTIC_API const char* elastic_last_error(void);
/* 1 if the library schedules every stream, and 0 if it is only linked. */
ELASTIC_API int elastic_is_preloaded(void);

typedef struct elastic_dim3 {
  unsigned x, y, z;
} elastic_dim3;

/* How much of the GPU a launch takes. Set `workers`, or any of the others. All zeros leave it to the stream. */
typedef struct elastic_size {
  double share;      /* of each SM, above 0 and at most 1 */
  unsigned workers;  /* the physical grid, in blocks */
  unsigned first_sm; /* with `sms`: only these SMs */
  unsigned sms;
} elastic_size;

/* A kernel and how to launch it. Start from ELASTIC_LAUNCH_INIT. */
typedef struct elastic_launch_config {
  size_t struct_size;
  struct CUfunc_st* function; /* from cuModuleGetFunction or cudaGetFuncBySymbol */
  const void* symbol;         /* optional: the __global__ function, whose file is read if its loading was not seen */
  unsigned blocks_parameter;  /* 0; or for a kernel of elastic/blocks.cuh, the number of its parameters */
  elastic_dim3 grid;          /* the logical grid: what the kernel sees */
  elastic_dim3 block;
  unsigned shared_bytes;
  struct CUstream_st* stream;
  elastic_size size;
} elastic_launch_config;

#define ELASTIC_LAUNCH_INIT                                                                     \
  {                                                                                             \
    sizeof(elastic_launch_config), NULL, NULL, 0, {1, 1, 1}, {1, 1, 1}, 0, NULL, { 0, 0, 0, 0 } \
  }

/* Does now what the first such launch would wait for: rewriting, compiling and loading. */
ELASTIC_API elastic_status elastic_prepare(const elastic_launch_config* config);

/* A launch that can be resized. */
typedef struct elastic_job elastic_job;

/* Queues the launch, or says why not. `arguments` is as for cuLaunchKernel. Unless `job` is null, it gets a handle. */
ELASTIC_API elastic_status elastic_launch(const elastic_launch_config* config, void** arguments, elastic_job** job);

/* Whether it is queued, running or over. It shrinks as its workers finish their logical blocks. */
ELASTIC_API elastic_status elastic_job_resize(elastic_job* job, const elastic_size* size);
ELASTIC_API elastic_status elastic_job_is_done(elastic_job* job, int* is_done);
/* The launch goes on. Null is allowed. */
ELASTIC_API void elastic_job_destroy(elastic_job* job);

#define ELASTIC_MODE_LOOP 1U
#define ELASTIC_MODE_SLICE 2U

/* The strings last as long as the process. Start from ELASTIC_KERNEL_INFO_INIT. */
typedef struct elastic_kernel_info {
  size_t struct_size;
  const char* name;       /* mangled */
  unsigned modes;         /* in which it can be launched with this block; only a loop can be resized */
  const char* reason;     /* why a mode is missing, or "" */
  unsigned blocks_per_sm; /* that fill an SM, in the form that would run */
  const char* limited_by; /* as in the report: "threads", "registers", "shared_memory", ... */
  unsigned registers;
  unsigned static_shared_bytes;
  unsigned sms; /* of the GPU */
  unsigned unused;
} elastic_kernel_info;

#define ELASTIC_KERNEL_INFO_INIT \
  { sizeof(elastic_kernel_info), NULL, 0, NULL, 0, NULL, 0, 0, 0, 0 }

/* Prepares the kernel if it can be. One that cannot is no error. */
ELASTIC_API elastic_status elastic_describe(const elastic_launch_config* config, elastic_kernel_info* info);

typedef enum elastic_class {
  ELASTIC_CLASS_DEFAULT = 0, /* as the stream's own priority says */
  ELASTIC_CLASS_THROUGHPUT = 1,
  ELASTIC_CLASS_LATENCY = 2
} elastic_class;

/* Holds the launches that follow in the stream, ordinary ones too, to a part of the GPU. 0 lifts it. */
ELASTIC_API elastic_status elastic_stream_set_share(struct CUstream_st* stream, double share);
/* These leave the stream to the scheduler, also where the library is only linked. A weight of 0 lifts it. */
ELASTIC_API elastic_status elastic_stream_set_weight(struct CUstream_st* stream, double weight);
ELASTIC_API elastic_status elastic_stream_set_class(struct CUstream_st* stream, elastic_class latency_class);
/* The p99 that a latency stream's requests need. Other work pauses only as far as that takes. 0 lifts it. */
ELASTIC_API elastic_status elastic_stream_set_latency(struct CUstream_st* stream, double milliseconds);

/* Start from ELASTIC_STREAM_INFO_INIT. */
typedef struct elastic_stream_info {
  size_t struct_size;
  double share;
  double weight;
  elastic_class latency_class;
  uint64_t misses;    /* ordinary launches, so far, that could not be held to the stream's share */
  const char* reason; /* of the last of them, or ""; it lasts as long as the process */
} elastic_stream_info;

#define ELASTIC_STREAM_INFO_INIT \
  { sizeof(elastic_stream_info), 0, 0, ELASTIC_CLASS_DEFAULT, 0, NULL }

ELASTIC_API elastic_status elastic_stream_describe(struct CUstream_st* stream, elastic_stream_info* info);

/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#ifdef __cplusplus
}
#endif

#endif
