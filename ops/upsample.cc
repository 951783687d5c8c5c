#include "frcnn/ops/upsample.h"

#include <algorithm>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/add_rows.h"
#include "frcnn/ops/extent.h"
#include "frcnn/ops/kernels/upsample.h"
#include "frcnn/ops/launch.h"

namespace frcnn {
namespace {

absl::StatusOr<Volume> Resized(Volume volume, int64_t height, int64_t width) {
  FRCNN_REQUIRE(std::min({height, width, volume.extent.h, volume.extent.w}) > 0,
                "cannot resize an empty map");
  volume.extent.h = height;
  volume.extent.w = width;
  return volume;
}

// Calls `visit` with the offsets of each output pixel and of the input pixel
// that it copies. One thread has all the copies of an input pixel.
template <typename Visit>
void ForEachCopy(const Volume& in, const Volume& out, Visit visit) {
  ParallelFor(in.count * in.extent.t * in.extent.h, [&](int64_t row) {
    const int64_t source_y = row % in.extent.h;
    for (int64_t y = FirstCopy(source_y, in.extent.h, out.extent.h);
         NearestSource(y, in.extent.h, out.extent.h) == source_y; ++y) {
      const int64_t output_row = row / in.extent.h * out.extent.h + y;
      for (int64_t x = 0; x < out.extent.w; ++x) {
        visit(
            (output_row * out.extent.w + x) * in.channels,
            (row * in.extent.w + NearestSource(x, in.extent.w, out.extent.w)) *
                in.channels);
      }
    }
  });
}

}  // namespace

absl::StatusOr<Tensor> Upsample(const Tensor& input, int64_t height,
                                int64_t width) {
  FRCNN_REQUIRE(input.rank() >= 4, "the input must have rows and columns");
  FRCNN_ASSIGN_OR_RETURN(const Volume in, VolumeOf(input, "input"));
  FRCNN_ASSIGN_OR_RETURN(const Volume out, Resized(in, height, width));
  Tensor output = input.NewEmpty(out.ToShape(input.rank()));
  if (Device* device = input.device()) {
    const int pack = PackWidth(in.channels, {input});
    device->Launch(UpsampleKernel{ViewMap(input, pack), ViewMap(output, pack)},
                   output.size() / pack);
    return output;
  }
  const float* from = input.data<float>();
  float* to = output.data<float>();
  ForEachCopy(in, out, [&](int64_t copy, int64_t source) {
    std::copy_n(from + source, in.channels, to + copy);
  });
  return output;
}

absl::Status UpsampleBackward(const Tensor& output_gradient,
                              const Tensor& input_gradient) {
  FRCNN_ASSIGN_OR_RETURN(const Volume in,
                         VolumeOf(input_gradient, "input gradient"));
  FRCNN_ASSIGN_OR_RETURN(const Volume given,
                         VolumeOf(output_gradient, "output gradient"));
  FRCNN_ASSIGN_OR_RETURN(const Volume out,
                         Resized(in, given.extent.h, given.extent.w));
  FRCNN_RETURN_IF_ERROR(RequireActivations(output_gradient, "output gradient",
                                           out.ToShape(input_gradient.rank())));
  FRCNN_REQUIRE(input_gradient.rank() >= 4,
                "the input must have rows and columns");
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({output_gradient, input_gradient}));
  if (device) {
    const int pack = PackWidth(in.channels, {output_gradient, input_gradient});
    device->Launch(UpsampleBackwardKernel{ViewMap(input_gradient, pack),
                                          ViewMap(output_gradient, pack)},
                   input_gradient.size() / pack);
    return absl::OkStatus();
  }
  const float* from = output_gradient.data<float>();
  float* to = input_gradient.data<float>();
  ForEachCopy(in, out, [&](int64_t copy, int64_t source) {
    cpu::AddRows(from + copy, 1, in.channels, to + source);
  });
  return absl::OkStatus();
}

}  // namespace frcnn
