// A Convolution as cuDNN's graph of operations.

#ifndef FRCNN_OPS_CUDA_CONV_GRAPH_H_
#define FRCNN_OPS_CUDA_CONV_GRAPH_H_

#include <cstdint>
#include <vector>

#include "frcnn/ops/accelerator.h"
#include "frcnn/ops/cuda/cudnn.h"

namespace frcnn::cuda {

// The operations, finalised. They depend on which of the arrays there are, but
// not on their addresses, which must be multiples of 16.
std::vector<Descriptor> DescribeConvolution(const Convolution& convolution,
                                            DType type);

// The arrays for one execution of those operations, finalised.
Descriptor BindConvolution(const Convolution& convolution, void* workspace);

}  // namespace frcnn::cuda

#endif  // FRCNN_OPS_CUDA_CONV_GRAPH_H_
