#ifndef FRCNN_OPS_MACHINE_LIMITS_H_
#define FRCNN_OPS_MACHINE_LIMITS_H_

namespace frcnn {

// Of the CPU, on ThreadCount() threads.
struct MachineLimits {
  // Of float32 multiply-adds between registers.
  double flops_per_second;
  // Read and written, in copies too large for the caches.
  double bytes_per_second;
};

// Takes about a tenth of a second, and 256 MiB.
MachineLimits MeasureMachineLimits();

}  // namespace frcnn

#endif  // FRCNN_OPS_MACHINE_LIMITS_H_
