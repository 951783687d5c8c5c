#include "frcnn/ops/dropout.h"

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"

namespace frcnn {

absl::StatusOr<Tensor> Dropout(const Tensor& input, const Tensor& random_keys,
                               const DropoutOptions& options) {
  FRCNN_RETURN_IF_ERROR(RequireShape(input, "input", input.shape()));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(random_keys, "random keys", {kAnyLength}, DType::kUInt64));
  FRCNN_REQUIRE(options.rate >= 0 && options.rate < 1,
                "dropout must be at least 0 and below 1");
  FRCNN_REQUIRE(
      random_keys.size() > 0 && input.size() % random_keys.size() == 0,
      "the input does not divide among the images");
  const int64_t size = input.size() / random_keys.size();
  Tensor output = Tensor::Empty(input.shape());
  for (int64_t n = 0; n < random_keys.size(); ++n) {
    ParallelForRanges(size, 1 << 14, [&](int64_t begin, int64_t end) {
      const RandomKey key(random_keys.data<uint64_t>()[n]);
      const float* from = input.data<float>() + n * size;
      float* to = output.data<float>() + n * size;
      for (int64_t i = begin; i < end; ++i)
        to[i] = from[i] * options.Factor(key, i);
    });
  }
  return output;
}

}  // namespace frcnn
