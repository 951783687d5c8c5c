// The CUDA runtime's errors and handles, in C++.

#ifndef FRCNN_OPS_CUDA_RUNTIME_H_
#define FRCNN_OPS_CUDA_RUNTIME_H_

#include <cuda_runtime_api.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace frcnn::cuda {

inline absl::Status Check(cudaError_t error, std::string_view doing) {
  if (error == cudaSuccess) return absl::OkStatus();
  // Or the next launch would report it as its own.
  cudaGetLastError();
  return {error == cudaErrorMemoryAllocation
              ? absl::StatusCode::kResourceExhausted
              : absl::StatusCode::kInternal,
          absl::StrCat(doing, ": ", cudaGetErrorString(error))};
}

template <typename Handle, cudaError_t (*kDestroy)(Handle)>
using Owned =
    std::unique_ptr<std::remove_pointer_t<Handle>,
                    std::integral_constant<decltype(kDestroy), kDestroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;
using GraphExec = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

// One that does not synchronise with the default stream. The blocks of an
// `urgent` one are scheduled first.
inline absl::StatusOr<Stream> NewStream(bool urgent = false) {
  cudaStream_t stream = nullptr;
  absl::Status status =
      Check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking,
                                         urgent ? -1 : 0),
            "creating a stream");
  if (!status.ok()) return status;
  return Stream(stream);
}

inline absl::StatusOr<Event> NewEvent() {
  cudaEvent_t event = nullptr;
  absl::Status status =
      Check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming),
            "creating an event");
  if (!status.ok()) return status;
  return Event(event);
}

}  // namespace frcnn::cuda

#endif  // FRCNN_OPS_CUDA_RUNTIME_H_
