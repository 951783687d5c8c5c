#include "frcnn/ops/cuda/convolver.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/cuda/conv_graph.h"

namespace frcnn::cuda {
namespace {

std::vector<int64_t> KeyOf(const Convolution& c) {
  std::vector<int64_t> key = {static_cast<int64_t>(c.computes),
                              c.input_size.count,
                              c.input_size.channels,
                              c.output_size.channels,
                              c.fusion.bias != nullptr,
                              c.fusion.addend != nullptr,
                              c.fusion.relu};
  for (const Extent& e : {c.input_size.extent, c.kernel, c.stride, c.padding})
    key.insert(key.end(), {e.t, e.h, e.w});
  return key;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Convolver>> Convolver::Create(
    cudaStream_t stream) {
  FRCNN_RETURN_IF_ERROR(Cudnn().status());
  std::unique_ptr<Convolver> convolver(new Convolver);
  FRCNN_RETURN_IF_ERROR(
      Check(Cudnn().cudnnCreate(&convolver->handle_), "starting cuDNN"));
  FRCNN_RETURN_IF_ERROR(Check(
      Cudnn().cudnnSetStream(convolver->handle_, stream), "starting cuDNN"));
  return convolver;
}

Convolver::~Convolver() {
  plans_.clear();
  if (handle_) Cudnn().cudnnDestroy(handle_);
}

absl::StatusOr<bool> Convolver::Run(const Convolution& convolution,
                                    Device& device) {
  const std::scoped_lock lock(mutex_);
  const auto [place, is_new] = plans_.try_emplace(KeyOf(convolution));
  std::optional<ConvPlan>& plan = place->second;
  if (is_new) {
    FRCNN_ASSIGN_OR_RETURN(
        plan, PlanConvolution(handle_, convolution, device.activations()));
  }
  while (plan) {
    const auto workspace = device.Allocate(plan->workspace_bytes);
    const Descriptor arrays = BindConvolution(convolution, workspace.get());
    FRCNN_RETURN_IF_ERROR(arrays.status());
    absl::Status status = Check(
        Cudnn().cudnnBackendExecute(handle_, plan->plan.get(), arrays.get()),
        "convolving");
    if (status.ok()) return true;
    if (!absl::IsUnimplemented(status)) return status;
    // Some engines turn a problem down only now.
    FRCNN_ASSIGN_OR_RETURN(
        plan, PlanConvolution(handle_, convolution, device.activations(),
                              plan->choice + 1));
  }
  return false;
}

}  // namespace frcnn::cuda
