/* The table through which the ICD loader calls the device. The loader does not test for NULL, so
 * what the device lacks has an entry too, which refuses. */
#include "driver/opencl/icd.h"

/* A refusal reads no argument but the place for its status, which comes last, and every argument
 * of these functions is passed as one word. So one function serves all that have as many. */
typedef uintptr_t word;

static cl_int refuse(void)
{
    return CL_INVALID_OPERATION;
}

static void *refuse_object(cl_int *status_out)
{
    message_print("the emulated GPU has no pipes or built-in kernels, and shares nothing with "
                  "graphics libraries");
    return object_result(NULL, CL_INVALID_OPERATION, status_out);
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
#define REFUSE_OBJECT(count, ...)                                                                  \
    static void *refuse_object_##count(__VA_ARGS__, cl_int *status_out)                            \
    {                                                                                              \
        return refuse_object(status_out);                                                          \
    }

REFUSE_OBJECT(3, word a, word b)
REFUSE_OBJECT(4, word a, word b, word c)
REFUSE_OBJECT(5, word a, word b, word c, word d)
REFUSE_OBJECT(6, word a, word b, word c, word d, word e)
/* NOLINTEND(misc-unused-parameters) */

#define OFFERED(name) .name = (name)
#define REFUSED(name, refusal) .name = (void *)(refusal)

const cl_icd_dispatch icd_dispatch = {
    OFFERED(clGetPlatformInfo),
    OFFERED(clGetDeviceIDs),
    OFFERED(clGetDeviceInfo),
    OFFERED(clCreateContext),
    OFFERED(clCreateContextFromType),
    OFFERED(clRetainContext),
    OFFERED(clReleaseContext),
    OFFERED(clGetContextInfo),
    OFFERED(clCreateCommandQueue),
    OFFERED(clRetainCommandQueue),
    OFFERED(clReleaseCommandQueue),
    OFFERED(clGetCommandQueueInfo),
    OFFERED(clCreateBuffer),
    OFFERED(clRetainMemObject),
    OFFERED(clReleaseMemObject),
    OFFERED(clGetMemObjectInfo),
    OFFERED(clCreateProgramWithSource),
    OFFERED(clCreateProgramWithBinary),
    OFFERED(clRetainProgram),
    OFFERED(clReleaseProgram),
    OFFERED(clBuildProgram),
    OFFERED(clUnloadCompiler),
    OFFERED(clGetProgramInfo),
    OFFERED(clGetProgramBuildInfo),
    OFFERED(clCreateKernel),
    OFFERED(clCreateKernelsInProgram),
    OFFERED(clRetainKernel),
    OFFERED(clReleaseKernel),
    OFFERED(clSetKernelArg),
    OFFERED(clGetKernelInfo),
    OFFERED(clGetKernelWorkGroupInfo),
    OFFERED(clWaitForEvents),
    OFFERED(clGetEventInfo),
    OFFERED(clRetainEvent),
    OFFERED(clReleaseEvent),
    OFFERED(clGetEventProfilingInfo),
    OFFERED(clFlush),
    OFFERED(clFinish),
    OFFERED(clEnqueueReadBuffer),
    OFFERED(clEnqueueWriteBuffer),
    OFFERED(clEnqueueCopyBuffer),
    OFFERED(clEnqueueMapBuffer),
    OFFERED(clEnqueueUnmapMemObject),
    OFFERED(clEnqueueNDRangeKernel),
    OFFERED(clEnqueueTask),
    OFFERED(clEnqueueMarker),
    OFFERED(clEnqueueWaitForEvents),
    OFFERED(clEnqueueBarrier),
    OFFERED(clGetExtensionFunctionAddress),
    OFFERED(clSetEventCallback),
    OFFERED(clCreateSubBuffer),
    OFFERED(clSetMemObjectDestructorCallback),
    OFFERED(clCreateUserEvent),
    OFFERED(clSetUserEventStatus),
    OFFERED(clEnqueueReadBufferRect),
    OFFERED(clEnqueueWriteBufferRect),
    OFFERED(clEnqueueCopyBufferRect),
    OFFERED(clRetainDevice),
    OFFERED(clReleaseDevice),
    OFFERED(clCompileProgram),
    OFFERED(clLinkProgram),
    OFFERED(clUnloadPlatformCompiler),
    OFFERED(clGetKernelArgInfo),
    OFFERED(clEnqueueFillBuffer),
    OFFERED(clEnqueueMigrateMemObjects),
    OFFERED(clEnqueueMarkerWithWaitList),
    OFFERED(clEnqueueBarrierWithWaitList),
    OFFERED(clGetExtensionFunctionAddressForPlatform),
    OFFERED(clCreateCommandQueueWithProperties),
    OFFERED(clSVMAlloc),
    OFFERED(clSVMFree),
    OFFERED(clEnqueueSVMFree),
    OFFERED(clEnqueueSVMMemcpy),
    OFFERED(clEnqueueSVMMemFill),
    OFFERED(clEnqueueSVMMap),
    OFFERED(clEnqueueSVMUnmap),
    OFFERED(clSetKernelArgSVMPointer),
    OFFERED(clSetKernelExecInfo),
    OFFERED(clCloneKernel),
    OFFERED(clCreateProgramWithIL),
    OFFERED(clEnqueueSVMMigrateMem),
    OFFERED(clGetDeviceAndHostTimer),
    OFFERED(clGetHostTimer),
    OFFERED(clGetKernelSubGroupInfo),
    OFFERED(clSetProgramSpecializationConstant),
    OFFERED(clCreateBufferWithProperties),
    OFFERED(clSetContextDestructorCallback),
    OFFERED(clGetSupportedImageFormats),
    OFFERED(clCreateImage2D),
    OFFERED(clCreateImage3D),
    OFFERED(clGetImageInfo),
    OFFERED(clCreateSampler),
    OFFERED(clRetainSampler),
    OFFERED(clReleaseSampler),
    OFFERED(clGetSamplerInfo),
    OFFERED(clEnqueueReadImage),
    OFFERED(clEnqueueWriteImage),
    OFFERED(clEnqueueCopyImage),
    OFFERED(clEnqueueCopyImageToBuffer),
    OFFERED(clEnqueueCopyBufferToImage),
    OFFERED(clEnqueueMapImage),
    OFFERED(clCreateImage),
    OFFERED(clEnqueueFillImage),
    OFFERED(clCreateSamplerWithProperties),
    OFFERED(clCreateImageWithProperties),
    .clGetPlatformIDs = clIcdGetPlatformIDsKHR,
    .clRetainDeviceEXT = clRetainDevice,
    .clReleaseDeviceEXT = clReleaseDevice,
    .clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo,

    REFUSED(clSetCommandQueueProperty, refuse),
    REFUSED(clEnqueueNativeKernel, refuse),
    REFUSED(clCreateFromGLBuffer, refuse_object_4),
    REFUSED(clCreateFromGLTexture2D, refuse_object_6),
    REFUSED(clCreateFromGLTexture3D, refuse_object_6),
    REFUSED(clCreateFromGLRenderbuffer, refuse_object_4),
    REFUSED(clGetGLObjectInfo, refuse),
    REFUSED(clGetGLTextureInfo, refuse),
    REFUSED(clEnqueueAcquireGLObjects, refuse),
    REFUSED(clEnqueueReleaseGLObjects, refuse),
    REFUSED(clGetGLContextInfoKHR, refuse),
    REFUSED(clGetDeviceIDsFromD3D10KHR, refuse),
    REFUSED(clCreateFromD3D10BufferKHR, refuse_object_4),
    REFUSED(clCreateFromD3D10Texture2DKHR, refuse_object_5),
    REFUSED(clCreateFromD3D10Texture3DKHR, refuse_object_5),
    REFUSED(clEnqueueAcquireD3D10ObjectsKHR, refuse),
    REFUSED(clEnqueueReleaseD3D10ObjectsKHR, refuse),
    REFUSED(clCreateSubDevicesEXT, refuse),
    REFUSED(clCreateEventFromGLsyncKHR, refuse_object_3),
    REFUSED(clCreateSubDevices, refuse),
    REFUSED(clCreateProgramWithBuiltInKernels, refuse_object_5),
    REFUSED(clCreateFromGLTexture, refuse_object_6),
    REFUSED(clGetDeviceIDsFromD3D11KHR, refuse),
    REFUSED(clCreateFromD3D11BufferKHR, refuse_object_4),
    REFUSED(clCreateFromD3D11Texture2DKHR, refuse_object_5),
    REFUSED(clCreateFromD3D11Texture3DKHR, refuse_object_5),
    REFUSED(clCreateFromDX9MediaSurfaceKHR, refuse_object_6),
    REFUSED(clEnqueueAcquireD3D11ObjectsKHR, refuse),
    REFUSED(clEnqueueReleaseD3D11ObjectsKHR, refuse),
    REFUSED(clGetDeviceIDsFromDX9MediaAdapterKHR, refuse),
    REFUSED(clEnqueueAcquireDX9MediaSurfacesKHR, refuse),
    REFUSED(clEnqueueReleaseDX9MediaSurfacesKHR, refuse),
    REFUSED(clCreateFromEGLImageKHR, refuse_object_6),
    REFUSED(clEnqueueAcquireEGLObjectsKHR, refuse),
    REFUSED(clEnqueueReleaseEGLObjectsKHR, refuse),
    REFUSED(clCreateEventFromEGLSyncKHR, refuse_object_4),
    REFUSED(clCreatePipe, refuse_object_6),
    REFUSED(clGetPipeInfo, refuse),
    REFUSED(clSetDefaultDeviceCommandQueue, refuse),
    REFUSED(clSetProgramReleaseCallback, refuse),
};
