#include "frcnn/ops/mean_pool.h"

#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/add_rows.h"
#include "frcnn/ops/extent.h"

namespace frcnn {

absl::StatusOr<Tensor> MeanPool(const Tensor& input) {
  FRCNN_ASSIGN_OR_RETURN(const Volume in, VolumeOf(input, "input"));
  FRCNN_REQUIRE(in.extent.size() > 0, "an empty map has no mean");
  Tensor output = Tensor::Zeros({in.count, in.channels});
  ParallelFor(in.count, [&](int64_t n) {
    float* mean = output.data<float>() + n * in.channels;
    cpu::AddRows(input.data<float>() + n * in.extent.size() * in.channels,
                 in.extent.size(), in.channels, mean);
    for (int64_t c = 0; c < in.channels; ++c) mean[c] /= in.extent.size();
  });
  return output;
}

absl::Status MeanPoolBackward(const Tensor& output_gradient,
                              const Tensor& input_gradient) {
  FRCNN_ASSIGN_OR_RETURN(const Volume in,
                         VolumeOf(input_gradient, "input gradient"));
  FRCNN_RETURN_IF_ERROR(RequireShape(output_gradient, "output gradient",
                                     {in.count, in.channels}));
  ParallelFor(in.count, [&](int64_t n) {
    std::vector<float> share = output_gradient[n].ToVector<float>();
    for (float& value : share) value /= in.extent.size();
    float* map =
        input_gradient.data<float>() + n * in.extent.size() * in.channels;
    for (int64_t i = 0; i < in.extent.size(); ++i)
      cpu::AddRows(share.data(), 1, in.channels, map + i * in.channels);
  });
  return absl::OkStatus();
}

}  // namespace frcnn
