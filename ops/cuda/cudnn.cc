#include "frcnn/ops/cuda/cudnn.h"

#include <algorithm>

#include "frcnn/base/status.h"

namespace frcnn::cuda {

const CudnnApi& Cudnn() {
  static const auto* const api = new CudnnApi;
  return *api;
}

absl::Status Check(cudnnStatus_t status, std::string_view doing) {
  if (status == CUDNN_STATUS_SUCCESS) return absl::OkStatus();
  char reason[512] = "";
  Cudnn().cudnnGetLastErrorString(reason, sizeof(reason));
  return {CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED
              ? absl::StatusCode::kUnimplemented
              : absl::StatusCode::kInternal,
          absl::StrCat(doing, ": ", Cudnn().cudnnGetErrorString(status), " ",
                       reason)};
}

struct Descriptor::State {
  ~State() {
    if (handle) Cudnn().cudnnBackendDestroyDescriptor(handle);
  }

  cudnnBackendDescriptor_t handle = nullptr;
  absl::Status status;
  std::vector<Descriptor> children;
};

Descriptor::Descriptor(cudnnBackendDescriptorType_t type)
    : state_(std::make_shared<State>()) {
  state_->status =
      Check(Cudnn().cudnnBackendCreateDescriptor(type, &state_->handle),
            "creating a descriptor");
}

cudnnBackendDescriptor_t Descriptor::get() const { return state_->handle; }

const absl::Status& Descriptor::status() const { return state_->status; }

Descriptor& Descriptor::SetArray(Name name, cudnnBackendAttributeType_t type,
                                 int64_t count, const void* values) {
  if (!status().ok()) return *this;
  const cudnnStatus_t result =
      Cudnn().cudnnBackendSetAttribute(get(), name, type, count, values);
  if (result != CUDNN_STATUS_SUCCESS)
    state_->status = Check(result, absl::StrCat("setting attribute ", name));
  return *this;
}

Descriptor& Descriptor::Set(Name name, const std::vector<int64_t>& values) {
  return SetArray(name, CUDNN_TYPE_INT64, std::ssize(values), values.data());
}

Descriptor& Descriptor::Set(Name name,
                            const std::vector<Descriptor>& children) {
  std::vector<cudnnBackendDescriptor_t> handles;
  for (const Descriptor& child : children) {
    state_->status.Update(child.status());
    state_->children.push_back(child);
    handles.push_back(child.get());
  }
  return SetArray(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(handles),
                  static_cast<const void*>(handles.data()));
}

Descriptor& Descriptor::Finalize() {
  if (status().ok())
    state_->status = Check(Cudnn().cudnnBackendFinalize(get()), "planning");
  return *this;
}

absl::StatusOr<int64_t> Descriptor::Read(Name name,
                                         cudnnBackendAttributeType_t type,
                                         int64_t most, void* values) const {
  FRCNN_RETURN_IF_ERROR(status());
  int64_t count = 0;
  FRCNN_RETURN_IF_ERROR(Check(
      Cudnn().cudnnBackendGetAttribute(get(), name, type, most, &count, values),
      absl::StrCat("reading attribute ", name)));
  return std::min(count, most);
}

absl::StatusOr<std::vector<Descriptor>> Descriptor::GetChildren(
    Name name, cudnnBackendDescriptorType_t type, int64_t most) const {
  // cuDNN fills in descriptors that its caller has made.
  std::vector<Descriptor> children;
  std::vector<cudnnBackendDescriptor_t> handles;
  while (std::ssize(children) < most) {
    Descriptor& child = children.emplace_back(type);
    FRCNN_RETURN_IF_ERROR(child.status());
    child.state_->children.push_back(*this);
    handles.push_back(child.get());
  }
  FRCNN_ASSIGN_OR_RETURN(const int64_t count,
                         Read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most,
                              static_cast<void*>(handles.data())));
  children.erase(children.begin() + count, children.end());
  return children;
}

}  // namespace frcnn::cuda
