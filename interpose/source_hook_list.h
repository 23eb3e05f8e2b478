#pragma once

// Rows of hook_list.h: the driver's linker, and the rarer ways to come by a handle.

// clang-format off
#define ELASTIC_SOURCE_CALLS(ONE, BOTH)                                      \
  ONE(cuLinkCreate, 5050)                                                    \
  ONE(cuLinkCreate_v2, 6050)                                                 \
  ONE(cuLinkAddData, 5050)                                                   \
  ONE(cuLinkAddData_v2, 6050)                                                \
  ONE(cuLinkAddFile, 5050)                                                   \
  ONE(cuLinkAddFile_v2, 6050)                                                \
  ONE(cuLinkComplete, 5050)                                                  \
  ONE(cuLinkDestroy, 5050)                                                   \
  ONE(cuModuleEnumerateFunctions, 12040)                                     \
  ONE(cuLibraryEnumerateKernels, 12040)                                      \
  ONE(cuFuncGetModule, 11000)
// clang-format on
