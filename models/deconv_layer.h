#ifndef FRCNN_MODELS_DECONV_LAYER_H_
#define FRCNN_MODELS_DECONV_LAYER_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "frcnn/models/parameters.h"
#include "frcnn/models/tape.h"

namespace frcnn {

struct DeconvSpec {
  // The weight's name, less ".weight".
  std::string name;
  int64_t inputs = 0;
  int64_t outputs = 0;
  // Even.
  int kernel = 2;
  float deviation = 0;
  // Its outputs are predictions, one for each keypoint. Otherwise a ReLU
  // follows.
  bool predicts_keypoints = false;
};

// A transposed convolution that doubles height and width: a convolution's
// passes, with forward and backward exchanged.
class DeconvLayer {
 public:
  DeconvLayer(Parameters& parameters, const DeconvSpec& spec);

  // From [R, H, W, I] to [R, 2H, 2W, O]. A null `tape` records nothing.
  absl::StatusOr<Variable> Forward(const Variable& input, Tape* tape) const;

 private:
  bool predicts_;
  Parameter* weight_;
  Parameter* bias_;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_DECONV_LAYER_H_
