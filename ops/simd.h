// Include this before any Highway header. Kernels are then compiled for
// AVX-512, AVX2 and the baseline alone: the others add only build time.

#ifndef FRCNN_OPS_SIMD_H_
#define FRCNN_OPS_SIMD_H_

#define HWY_DISABLED_TARGETS                                           \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | \
   HWY_AVX10_2)

#endif  // FRCNN_OPS_SIMD_H_
