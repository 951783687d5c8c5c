#include "frcnn/ops/cuda/nccl_group.h"

#include <span>
#include <string_view>

#include "frcnn/base/status.h"
#include "frcnn/ops/cuda/library.h"
#include "frcnn/ops/cuda/runtime.h"

#if __has_include(<nccl.h>)
#include <nccl.h>
#endif

namespace frcnn::cuda {

#if __has_include(<nccl.h>)
namespace {

struct NcclApi : Library {
  NcclApi() : Library(absl::StrCat("libnccl.so.", NCCL_MAJOR)) {}

  FRCNN_IMPORT(ncclGetUniqueId);
  FRCNN_IMPORT(ncclCommInitRank);
  FRCNN_IMPORT(ncclCommAbort);
  FRCNN_IMPORT(ncclGetErrorString);
  FRCNN_IMPORT(ncclGetLastError);
  FRCNN_IMPORT(ncclGroupStart);
  FRCNN_IMPORT(ncclGroupEnd);
  FRCNN_IMPORT(ncclAllReduce);
};

const NcclApi& Nccl() {
  static const auto* const api = new NcclApi;
  return *api;
}

absl::Status CheckNccl(ncclResult_t result, std::string_view doing) {
  if (result == ncclSuccess) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat(doing, ": ", Nccl().ncclGetErrorString(result), " ",
                   Nccl().ncclGetLastError(nullptr)));
}

// Sums run on a stream of their own. Events tie it to the main one, which also
// carries them into a recording.
class NcclGroup : public DeviceGroup {
 public:
  NcclGroup(Device& device, cudaStream_t main, Stream stream, Event event)
      : device_(device),
        main_(main),
        stream_(std::move(stream)),
        event_(std::move(event)) {}

  // Every step has been waited for, unless one failed; and then a peer may
  // never come, for which ncclCommDestroy would wait.
  ~NcclGroup() override {
    if (communicator_) Nccl().ncclCommAbort(communicator_);
  }

  absl::Status Connect(const HostGroup& hosts, const ncclUniqueId& id) {
    return CheckNccl(
        Nccl().ncclCommInitRank(&communicator_, hosts.size, id, hosts.rank),
        "connecting the GPUs (each process needs its own)");
  }

  void StartSum(std::span<const Tensor> tensors) override {
    Order(main_, stream_.get());
    started_ = true;
    // NCCL makes one launch of a group's calls.
    device_.Fail(CheckNccl(Nccl().ncclGroupStart(), "summing"));
    for (const Tensor& tensor : tensors) {
      if (tensor.size() == 0) continue;
      float* values = tensor.address<float>();
      device_.Fail(CheckNccl(
          Nccl().ncclAllReduce(values, values, tensor.size(), ncclFloat32,
                               ncclSum, communicator_, stream_.get()),
          "summing"));
    }
    device_.Fail(CheckNccl(Nccl().ncclGroupEnd(), "summing"));
  }

  void FinishSums() override {
    // A recording may not wait for a stream that is no part of it.
    if (std::exchange(started_, false)) Order(stream_.get(), main_);
  }

 private:
  // Has `later` wait for what is now in `earlier`.
  void Order(cudaStream_t earlier, cudaStream_t later) {
    device_.Fail(Check(cudaEventRecord(event_.get(), earlier), "summing"));
    device_.Fail(Check(cudaStreamWaitEvent(later, event_.get()), "summing"));
  }

  Device& device_;
  cudaStream_t main_;
  Stream stream_;
  Event event_;
  ncclComm_t communicator_ = nullptr;
  bool started_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DeviceGroup>> JoinWithNccl(
    const HostGroup& hosts, Device& device, cudaStream_t main) {
  ncclUniqueId id = {};
  absl::StatusOr<Stream> stream = NewStream(/*urgent=*/true);
  absl::StatusOr<Event> event = NewEvent();
  absl::Status ready = Nccl().status();
  if (ready.ok() && hosts.rank == 0)
    ready = CheckNccl(Nccl().ncclGetUniqueId(&id), "starting NCCL");
  ready.Update(stream.status());
  ready.Update(event.status());
  // Connecting waits for all processes, so all or none of them must try.
  float failures = ready.ok() ? 0 : 1;
  hosts.sum({&failures, 1});
  FRCNN_RETURN_IF_ERROR(ready);
  if (failures > 0)
    return absl::UnavailableError("another process could not start NCCL");

  hosts.broadcast(std::as_writable_bytes(std::span(&id, 1)));
  auto group = std::make_unique<NcclGroup>(device, main, *std::move(stream),
                                           *std::move(event));
  FRCNN_RETURN_IF_ERROR(group->Connect(hosts, id));
  return group;
}
#else
absl::StatusOr<std::unique_ptr<DeviceGroup>> JoinWithNccl(
    const HostGroup& /*hosts*/, Device& /*device*/, cudaStream_t /*main*/) {
  return absl::UnavailableError(
      "several GPUs need NCCL, and this program was built without nccl.h");
}
#endif

}  // namespace frcnn::cuda
