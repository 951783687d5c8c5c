#include "frcnn/tensor/step_cache.h"

#include "frcnn/base/status.h"

namespace frcnn {
namespace {

std::vector<int64_t> Signature(std::span<const Tensor> tensors) {
  std::vector<int64_t> signature;
  for (const Tensor& tensor : tensors) {
    signature.push_back(tensor.defined() ? tensor.rank() : -1);
    signature.push_back(static_cast<int64_t>(tensor.dtype()));
    signature.insert(signature.end(), tensor.shape().begin(),
                     tensor.shape().end());
  }
  return signature;
}

Tensor Unowned(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  return Tensor::Borrow(tensor.address(), tensor.shape(), tensor.dtype(),
                        tensor.device());
}

}  // namespace

absl::StatusOr<Tensor> StepCache::Run(std::span<const Tensor> inputs,
                                      Step step) {
  const auto [place, first_time] = entries_.try_emplace(Signature(inputs));
  Entry& entry = place->second;
  const auto fill_inputs = [&] {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].defined()) entry.inputs[i].CopyFrom(inputs[i]);
    }
  };
  const auto work = [&](bool with_inputs) -> absl::Status {
    std::vector<Tensor> copies(inputs.size());
    entry.inputs.assign(inputs.size(), {});
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i].defined()) continue;
      copies[i] = Tensor::Empty(inputs[i].shape(), inputs[i].dtype(), &device_);
      entry.inputs[i] = Unowned(copies[i]);
    }
    if (with_inputs) fill_inputs();
    FRCNN_ASSIGN_OR_RETURN(const Tensor result, step(copies));
    entry.result = Unowned(result);
    return absl::OkStatus();
  };

  if (!entry.recording && !first_time && recordings_ < capacity_) {
    FRCNN_ASSIGN_OR_RETURN(entry.recording,
                           device_.RecordStep([&] { return work(false); }));
    ++recordings_;
  }
  if (entry.recording) {
    fill_inputs();
    entry.recording();
  } else {
    FRCNN_RETURN_IF_ERROR(device_.InStep([&] { return work(true); }));
  }
  return entry.result.ToHost();
}

}  // namespace frcnn
