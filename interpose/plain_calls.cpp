#include "interpose/plain_calls.h"

namespace elastic::interpose {
namespace {

// Per-thread forms go with their symbol.
constexpr std::string_view kPlainCalls =
    // The driver, devices and tools.
    "cuCheckpointOperationComplete cuCheckpointProcessCheckpoint cuCheckpointProcessGetRestoreThreadId "
    "cuCheckpointProcessGetState cuCheckpointProcessLock cuCheckpointProcessRestore cuCheckpointProcessUnlock "
    "cuCoredumpDeregisterCompleteCallback cuCoredumpDeregisterStartCallback cuCoredumpGetAttribute "
    "cuCoredumpGetAttributeGlobal cuCoredumpRegisterCompleteCallback cuCoredumpRegisterStartCallback "
    "cuCoredumpSetAttribute cuCoredumpSetAttributeGlobal cuDeviceCanAccessPeer cuDeviceComputeCapability cuDeviceGet "
    "cuDeviceGetAttribute cuDeviceGetByPCIBusId cuDeviceGetCliqueCount cuDeviceGetCliqueInfo cuDeviceGetCount "
    "cuDeviceGetDevResource cuDeviceGetExecAffinitySupport cuDeviceGetFabricClusterUuid "
    "cuDeviceGetGraphMemAttribute cuDeviceGetHostAtomicCapabilities cuDeviceGetLuid cuDeviceGetName "
    "cuDeviceGetNvSciSyncAttributes cuDeviceGetP2PAtomicCapabilities cuDeviceGetP2PAttribute cuDeviceGetPCIBusId "
    "cuDeviceGetProperties cuDeviceGetTexture1DLinearMaxWidth cuDeviceGetUuid cuDeviceGetUuid_v2 "
    "cuDeviceRegisterAsyncNotification cuDeviceSetGraphMemAttribute cuDeviceSetMemPool cuDeviceTotalMem "
    "cuDeviceUnregisterAsyncNotification cuDriverGetVersion cuFlushGPUDirectRDMAWrites cuGetErrorName cuGetErrorString "
    "cuGetExportTable cuInit cuLogsCurrent cuLogsDumpToFile cuLogsDumpToMemory cuLogsRegisterCallback "
    "cuLogsUnregisterCallback cuProfilerInitialize cuProfilerStart cuProfilerStop "
    // Contexts.
    "cuCtxAttach cuCtxDisablePeerAccess cuCtxEnablePeerAccess cuCtxFromGreenCtx cuCtxGetApiVersion "
    "cuCtxGetCacheConfig cuCtxGetCurrent cuCtxGetDevResource cuCtxGetDevice cuCtxGetDevice_v2 cuCtxGetExecAffinity "
    "cuCtxGetFlags cuCtxGetId cuCtxGetLimit cuCtxGetSharedMemConfig cuCtxGetStreamPriorityRange cuCtxPopCurrent "
    "cuCtxPopCurrent_v2 cuCtxPushCurrent cuCtxPushCurrent_v2 cuCtxResetPersistingL2Cache cuCtxSetCacheConfig "
    "cuCtxSetCurrent cuCtxSetFlags cuCtxSetSharedMemConfig "
    "cuDevResourceGenerateDesc cuDevSmResourceSplit cuDevSmResourceSplitByCount cuDevicePrimaryCtxGetState "
    "cuDevicePrimaryCtxSetFlags cuDevicePrimaryCtxSetFlags_v2 cuGreenCtxDestroy cuGreenCtxGetDevResource "
    "cuGreenCtxGetId "
    // Code.
    "cuFuncGetAttribute cuFuncGetName cuFuncGetParamCount cuFuncGetParamInfo cuFuncIsLoaded cuFuncSetAttribute "
    "cuFuncSetBlockShape cuFuncSetCacheConfig cuFuncSetSharedMemConfig cuFuncSetSharedSize cuKernelGetAttribute "
    "cuKernelGetLibrary cuKernelGetName cuKernelGetParamCount cuKernelGetParamInfo cuKernelSetAttribute "
    "cuKernelSetCacheConfig cuLibraryGetKernelCount cuLibraryGetUnifiedFunction cuModuleGetFunctionCount "
    "cuModuleGetLoadingMode cuModuleGetSurfRef cuModuleGetTexRef cuOccupancyAvailableDynamicSMemPerBlock "
    "cuOccupancyMaxActiveBlocksPerMultiprocessor cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags "
    "cuOccupancyMaxActiveClusters cuOccupancyMaxPotentialBlockSize cuOccupancyMaxPotentialBlockSizeWithFlags "
    "cuOccupancyMaxPotentialClusterSize cuParamSetSize cuParamSetTexRef cuParamSetf cuParamSeti cuParamSetv "
    // Streams and events: their work is only waited for, or asked about.
    "cuEventCreate cuEventCreateFromEGLSync cuEventDestroy cuEventDestroy_v2 cuEventElapsedTime cuEventElapsedTime_v2 "
    "cuEventQuery cuEventSynchronize cuStreamGetAttribute cuStreamGetCaptureInfo "
    "cuStreamGetCaptureInfo_v2 cuStreamGetCaptureInfo_v3 cuStreamGetCtx cuStreamGetCtx_v2 cuStreamGetDevResource "
    "cuStreamGetDevice cuStreamGetFlags cuStreamGetGreenCtx cuStreamGetId cuStreamGetPriority cuStreamIsCapturing "
    "cuStreamUpdateCaptureDependencies cuStreamUpdateCaptureDependencies_v2 "
    "cuThreadExchangeStreamCaptureMode "
    // Graphs, which run nothing until they are launched.
    "cuGraphAddBatchMemOpNode cuGraphAddChildGraphNode cuGraphAddDependencies cuGraphAddDependencies_v2 "
    "cuGraphAddEmptyNode cuGraphAddEventRecordNode cuGraphAddEventWaitNode cuGraphAddExternalSemaphoresSignalNode "
    "cuGraphAddExternalSemaphoresWaitNode cuGraphAddHostNode cuGraphAddKernelNode cuGraphAddKernelNode_v2 "
    "cuGraphAddMemAllocNode cuGraphAddMemFreeNode cuGraphAddMemcpyNode cuGraphAddMemsetNode cuGraphAddNode "
    "cuGraphAddNode_v2 cuGraphAddNode_v3 cuGraphBatchMemOpNodeGetParams cuGraphBatchMemOpNodeSetParams "
    "cuGraphChildGraphNodeGetGraph cuGraphClone cuGraphConditionalHandleCreate cuGraphCreate cuGraphDebugDotPrint "
    "cuGraphDestroy cuGraphDestroyNode cuGraphEventRecordNodeGetEvent cuGraphEventRecordNodeSetEvent "
    "cuGraphEventWaitNodeGetEvent cuGraphEventWaitNodeSetEvent cuGraphExecGetFlags cuGraphExecGetId "
    "cuGraphExternalSemaphoresSignalNodeGetParams cuGraphExternalSemaphoresSignalNodeSetParams "
    "cuGraphExternalSemaphoresWaitNodeGetParams cuGraphExternalSemaphoresWaitNodeSetParams cuGraphGetEdges "
    "cuGraphGetEdges_v2 cuGraphGetId cuGraphGetNodes cuGraphGetRootNodes cuGraphHostNodeGetParams "
    "cuGraphHostNodeSetParams cuGraphKernelNodeCopyAttributes cuGraphKernelNodeGetAttribute "
    "cuGraphKernelNodeGetParams cuGraphKernelNodeGetParams_v2 cuGraphKernelNodeSetAttribute "
    "cuGraphKernelNodeSetParams cuGraphKernelNodeSetParams_v2 cuGraphMemAllocNodeGetParams "
    "cuGraphMemFreeNodeGetParams cuGraphMemcpyNodeGetParams cuGraphMemcpyNodeSetParams cuGraphMemsetNodeGetParams "
    "cuGraphMemsetNodeSetParams cuGraphNodeFindInClone cuGraphNodeGetContainingGraph cuGraphNodeGetDependencies "
    "cuGraphNodeGetDependencies_v2 cuGraphNodeGetDependentNodes cuGraphNodeGetDependentNodes_v2 cuGraphNodeGetEnabled "
    "cuGraphNodeGetLocalId cuGraphNodeGetParams cuGraphNodeGetToolsId cuGraphNodeGetType cuGraphNodeSetParams "
    "cuGraphNodeSetParams_v2 cuGraphReleaseUserObject cuGraphRemoveDependencies cuGraphRemoveDependencies_v2 "
    "cuGraphRetainUserObject cuUserObjectCreate cuUserObjectRelease cuUserObjectRetain "
    // Memory.
    "cuArray3DGetDescriptor cuArray3DGetDescriptor_v2 cuArrayGetDescriptor cuArrayGetDescriptor_v2 "
    "cuArrayGetMemoryRequirements cuArrayGetPlane cuArrayGetSparseProperties cuIpcCloseMemHandle cuIpcGetEventHandle "
    "cuIpcGetMemHandle cuIpcOpenEventHandle cuIpcOpenMemHandle cuIpcOpenMemHandle_v2 cuLogicalEndpointAddDevice "
    "cuLogicalEndpointBindAddr cuLogicalEndpointBindMem cuLogicalEndpointCreate cuLogicalEndpointDestroy "
    "cuLogicalEndpointExport cuLogicalEndpointGetLimits cuLogicalEndpointIdRelease cuLogicalEndpointIdReserve "
    "cuLogicalEndpointImport cuLogicalEndpointQuery cuLogicalEndpointUnbind cuMemAddressFree cuMemAddressReserve "
    "cuMemAdvise cuMemAdvise_v2 cuMemAllocHost cuMemAllocHost_v2 cuMemExportToShareableHandle cuMemFree cuMemFreeHost "
    "cuMemGetAccess cuMemGetAddressRange cuMemGetAddressRange_v2 cuMemGetAllocationGranularity "
    "cuMemGetAllocationPropertiesFromHandle cuMemGetHandleForAddressRange cuMemGetInfo "
    "cuMemGetLocationInfo cuMemHostAlloc cuMemHostGetDevicePointer cuMemHostGetDevicePointer_v2 "
    "cuMemHostGetFlags cuMemHostRegister cuMemHostRegister_v2 cuMemHostUnregister cuMemImportFromShareableHandle "
    "cuMemPoolExportPointer cuMemPoolExportToShareableHandle cuMemPoolGetAccess cuMemPoolGetAttribute "
    "cuMemPoolImportFromShareableHandle cuMemPoolImportPointer cuMemPoolSetAccess cuMemPoolSetAttribute "
    "cuMemRangeGetAttribute cuMemRangeGetAttributes cuMemSetMemPool cuMipmappedArrayGetLevel "
    "cuMipmappedArrayGetMemoryRequirements cuMipmappedArrayGetSparseProperties cuMulticastAddDevice "
    "cuMulticastBindAddr cuMulticastBindAddr_v2 cuMulticastBindMem cuMulticastBindMem_v2 cuMulticastCreate "
    "cuMulticastGetGranularity cuMulticastUnbind cuPointerGetAttribute cuPointerGetAttributes cuPointerSetAttribute "
    // Calls that create or load something.
    "cuArray3DCreate cuArrayCreate cuCtxCreate cuCtxCreate_v2 cuCtxCreate_v3 cuCtxCreate_v4 cuCtxSetLimit cuFuncLoad "
    "cuGLCtxCreate cuGLCtxCreate_v2 cuGreenCtxCreate cuGreenCtxStreamCreate cuLibraryGetGlobal cuLibraryGetManaged "
    "cuMemAlloc cuMemAllocPitch cuMemSetAccess cuModuleGetGlobal cuModuleGetGlobal_v2 cuStreamCreate "
    "cuStreamCreateWithPriority cuVDPAUCtxCreate cuVDPAUCtxCreate_v2 "
    // Textures, surfaces and tensor maps.
    "cuSurfObjectCreate cuSurfObjectDestroy cuSurfObjectGetResourceDesc cuSurfRefGetArray cuSurfRefSetArray "
    "cuTensorMapEncodeIm2col cuTensorMapEncodeIm2colWide cuTensorMapEncodeTiled cuTensorMapReplaceAddress "
    "cuTensorMapSetAllocationClass cuTexObjectCreate cuTexObjectDestroy cuTexObjectGetResourceDesc "
    "cuTexObjectGetResourceViewDesc cuTexObjectGetTextureDesc cuTexRefCreate cuTexRefDestroy cuTexRefGetAddress "
    "cuTexRefGetAddressMode cuTexRefGetAddress_v2 cuTexRefGetArray cuTexRefGetBorderColor cuTexRefGetFilterMode "
    "cuTexRefGetFlags cuTexRefGetFormat cuTexRefGetMaxAnisotropy cuTexRefGetMipmapFilterMode "
    "cuTexRefGetMipmapLevelBias cuTexRefGetMipmapLevelClamp cuTexRefGetMipmappedArray cuTexRefSetAddress "
    "cuTexRefSetAddress2D cuTexRefSetAddress2D_v2 cuTexRefSetAddress2D_v3 cuTexRefSetAddressMode "
    "cuTexRefSetAddress_v2 cuTexRefSetArray cuTexRefSetBorderColor cuTexRefSetFilterMode cuTexRefSetFlags "
    "cuTexRefSetFormat cuTexRefSetMaxAnisotropy cuTexRefSetMipmapFilterMode cuTexRefSetMipmapLevelBias "
    "cuTexRefSetMipmapLevelClamp cuTexRefSetMipmappedArray "
    // Other interfaces' resources.
    "cuDestroyExternalMemory cuDestroyExternalSemaphore cuEGLStreamConsumerConnect "
    "cuEGLStreamConsumerConnectWithFlags cuEGLStreamConsumerDisconnect cuEGLStreamProducerConnect "
    "cuEGLStreamProducerDisconnect cuExternalMemoryGetMappedBuffer cuExternalMemoryGetMappedMipmappedArray "
    "cuGLGetDevices cuGLGetDevices_v2 cuGLInit cuGLRegisterBufferObject cuGLSetBufferObjectMapFlags "
    "cuGLUnregisterBufferObject cuGraphicsEGLRegisterImage cuGraphicsGLRegisterBuffer cuGraphicsGLRegisterImage "
    "cuGraphicsResourceGetMappedEglFrame cuGraphicsResourceGetMappedMipmappedArray cuGraphicsResourceGetMappedPointer "
    "cuGraphicsResourceGetMappedPointer_v2 cuGraphicsResourceSetMapFlags cuGraphicsResourceSetMapFlags_v2 "
    "cuGraphicsSubResourceGetMappedArray cuGraphicsUnregisterResource cuGraphicsVDPAURegisterOutputSurface "
    "cuGraphicsVDPAURegisterVideoSurface cuImportExternalMemory cuImportExternalSemaphore cuVDPAUGetDevice ";

}  // namespace

bool may_queue_work(std::string_view name) {
  if (name.find("Get") != std::string_view::npos || name.find("Query") != std::string_view::npos) return false;
  for (std::size_t at = 0; (at = kPlainCalls.find(name, at)) != std::string_view::npos; at += name.size()) {
    if (kPlainCalls[at + name.size()] == ' ') return false;
  }
  return true;
}

}  // namespace elastic::interpose
