#include "frcnn/ops/dropout.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/kernels/dropout.h"
#include "frcnn/ops/launch.h"

namespace frcnn {

absl::StatusOr<Tensor> Dropout(const Tensor& input, const Tensor& random_keys,
                               const DropoutOptions& options) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(input, "input", input.shape()));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(random_keys, "random keys", {kAnyLength}, DType::kUInt64));
  FRCNN_REQUIRE(options.rate >= 0 && options.rate < 1,
                "dropout must be at least 0 and below 1");
  FRCNN_REQUIRE(
      random_keys.size() > 0 && input.size() % random_keys.size() == 0,
      "the input does not divide among the images");
  FRCNN_ASSIGN_OR_RETURN(Device * device, CommonDevice({input, random_keys}));
  Tensor output = input.NewEmpty(input.shape());
  Launch(device,
         DropoutKernel{options, random_keys.address<uint64_t>(),
                       input.size() / random_keys.size(),
                       ViewActivations(input), ViewActivations(output)},
         input.size());
  return output;
}

}  // namespace frcnn
