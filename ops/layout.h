// The order of an image batch's axes.

#ifndef FRCNN_OPS_LAYOUT_H_
#define FRCNN_OPS_LAYOUT_H_

namespace frcnn {

enum class Layout {
  kNhwc,  // Channels last, as in all other ops and in TensorFlow.
  kNchw,  // Channels first, as in Caffe and PyTorch.
};

}  // namespace frcnn

#endif  // FRCNN_OPS_LAYOUT_H_
