// cuDNN's backend API, in which everything is a descriptor with attributes.

#ifndef FRCNN_OPS_CUDA_CUDNN_H_
#define FRCNN_OPS_CUDA_CUDNN_H_

#include <cudnn_graph.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/ops/cuda/library.h"

namespace frcnn::cuda {

struct CudnnApi : Library {
  CudnnApi() : Library(absl::StrCat("libcudnn.so.", CUDNN_MAJOR)) {}

  FRCNN_IMPORT(cudnnCreate);
  FRCNN_IMPORT(cudnnDestroy);
  FRCNN_IMPORT(cudnnSetStream);
  FRCNN_IMPORT(cudnnGetErrorString);
  FRCNN_IMPORT(cudnnGetLastErrorString);
  FRCNN_IMPORT(cudnnBackendCreateDescriptor);
  FRCNN_IMPORT(cudnnBackendDestroyDescriptor);
  FRCNN_IMPORT(cudnnBackendSetAttribute);
  FRCNN_IMPORT(cudnnBackendGetAttribute);
  FRCNN_IMPORT(cudnnBackendFinalize);
  FRCNN_IMPORT(cudnnBackendExecute);
};

const CudnnApi& Cudnn();

// Unimplemented for what cuDNN does not support.
absl::Status Check(cudnnStatus_t status, std::string_view doing);

// Copies share the descriptor, which keeps alive those that it was given.
// Setters keep their first error for Finalize.
class Descriptor {
 public:
  using Name = cudnnBackendAttributeName_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type);

  cudnnBackendDescriptor_t get() const;

  template <typename T>
  Descriptor& Set(Name name, cudnnBackendAttributeType_t type, const T& value) {
    return SetArray(name, type, 1, static_cast<const void*>(&value));
  }
  Descriptor& Set(Name name, const std::vector<int64_t>& values);
  Descriptor& Set(Name name, const std::vector<Descriptor>& children);
  Descriptor& SetArray(Name name, cudnnBackendAttributeType_t type,
                       int64_t count, const void* values);

  // The error may be a child's.
  Descriptor& Finalize();
  const absl::Status& status() const;

  // At most `most` values.
  template <typename T>
  absl::StatusOr<std::vector<T>> Get(Name name,
                                     cudnnBackendAttributeType_t type,
                                     int64_t most) const {
    std::vector<T> values(most);
    const absl::StatusOr<int64_t> count = Read(name, type, most, values.data());
    if (!count.ok()) return count.status();
    values.resize(*count);
    return values;
  }
  absl::StatusOr<std::vector<Descriptor>> GetChildren(
      Name name, cudnnBackendDescriptorType_t type, int64_t most) const;

 private:
  struct State;

  absl::StatusOr<int64_t> Read(Name name, cudnnBackendAttributeType_t type,
                               int64_t most, void* values) const;

  std::shared_ptr<State> state_;
};

}  // namespace frcnn::cuda

#endif  // FRCNN_OPS_CUDA_CUDNN_H_
