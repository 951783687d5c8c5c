// Kernels that a device can launch: it instantiates a launcher for each.

#ifndef FRCNN_OPS_KERNELS_LIST_H_
#define FRCNN_OPS_KERNELS_LIST_H_

namespace frcnn {

template <typename... Kernels>
struct KernelList {};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_LIST_H_
