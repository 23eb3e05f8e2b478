#pragma once

// Rows of hook_list.h: the driver's linker, and the rarer ways to come by a handle.

// clang-format off
#define ELASTIC_SOURCE_CALLS(ONE, BOTH)                                      \
  ONE(cuLinkCreate, "cuLinkCreate", 5050)                                    \
  ONE(cuLinkCreate_v2, "cuLinkCreate", 6050)                                 \
  ONE(cuLinkAddData, "cuLinkAddData", 5050)                                  \
  ONE(cuLinkAddData_v2, "cuLinkAddData", 6050)                               \
  ONE(cuLinkAddFile, "cuLinkAddFile", 5050)                                  \
  ONE(cuLinkAddFile_v2, "cuLinkAddFile", 6050)                               \
  ONE(cuLinkComplete, "cuLinkComplete", 5050)                                \
  ONE(cuLinkDestroy, "cuLinkDestroy", 5050)                                  \
  ONE(cuModuleEnumerateFunctions, "cuModuleEnumerateFunctions", 12040)       \
  ONE(cuLibraryEnumerateKernels, "cuLibraryEnumerateKernels", 12040)         \
  ONE(cuFuncGetModule, "cuFuncGetModule", 11000)
// clang-format on
