#ifndef FRCNN_BASE_HOST_DEVICE_H_
#define FRCNN_BASE_HOST_DEVICE_H_

// Marks logic that is written once for CPU loops and CUDA kernels.
#ifdef __CUDACC__
#define FRCNN_HOST_DEVICE __host__ __device__
#else
#define FRCNN_HOST_DEVICE
#endif

#endif  // FRCNN_BASE_HOST_DEVICE_H_
