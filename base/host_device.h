#ifndef FRCNN_BASE_HOST_DEVICE_H_
#define FRCNN_BASE_HOST_DEVICE_H_

// Marks logic that is written once for CPU loops and CUDA kernels.
#ifdef __CUDACC__
#define FRCNN_HOST_DEVICE __host__ __device__
#else
#define FRCNN_HOST_DEVICE
#endif

// Before a loop of a fixed, small length over an array that is to stay in
// registers.
#if defined(__CUDA_ARCH__)
#define FRCNN_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define FRCNN_UNROLL
#else
#define FRCNN_UNROLL _Pragma("GCC unroll 8")
#endif

#endif  // FRCNN_BASE_HOST_DEVICE_H_
