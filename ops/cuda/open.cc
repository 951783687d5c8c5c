#include "frcnn/ops/cuda/open.h"

#include <cuda_runtime_api.h>

#include <limits>
#include <string>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/ops/cuda/convolver.h"
#include "frcnn/ops/cuda/launchers.h"
#include "frcnn/ops/cuda/multiplier.h"
#include "frcnn/ops/cuda/nccl_group.h"
#include "frcnn/ops/cuda/runtime.h"

namespace frcnn {
namespace {

using cuda::Check;

MemorySource GpuMemory(int index, bool pinned) {
  return {.map = [=](size_t bytes) -> std::byte* {
            void* base = nullptr;
            cudaSetDevice(index);
            const cudaError_t error = pinned ? cudaMallocHost(&base, bytes)
                                             : cudaMalloc(&base, bytes);
            return Check(error, "allocating").ok()
                       ? static_cast<std::byte*>(base)
                       : nullptr;
          },
          .unmap =
              [=](std::byte* base, size_t /*bytes*/) {
                pinned ? cudaFreeHost(base) : cudaFree(base);
              },
          .segment_bytes = size_t{pinned ? 32u : 256u} << 20,
          // What cuBLASLt asks of a workspace.
          .alignment = 256,
          .on_host = false};
}

class CudaDevice : public Accelerator {
 public:
  CudaDevice(int index, std::string name, DType activations)
      : Accelerator(std::move(name), activations, GpuMemory(index, false),
                    GpuMemory(index, true)),
        index_(index),
        launchers_(cuda::LayerLaunchers()) {
    launchers_.merge(cuda::RegionLaunchers());
    launchers_.merge(cuda::InstanceLaunchers());
  }

  ~CudaDevice() override {
    if (main_) Wait(Queue::kMain);
  }

  absl::Status Start() {
    FRCNN_RETURN_IF_ERROR(Check(cudaSetDevice(index_), "starting CUDA"));
    FRCNN_ASSIGN_OR_RETURN(main_, cuda::NewStream());
    FRCNN_ASSIGN_OR_RETURN(background_, cuda::NewStream());
    FRCNN_ASSIGN_OR_RETURN(multiplier_, cuda::Multiplier::Create(main_.get()));
    FRCNN_ASSIGN_OR_RETURN(convolver_, cuda::Convolver::Create(main_.get()));
    // Fails now if the program has no code for this card.
    Tensor::Full<float>({1}, 1, this);
    return Synchronize();
  }

  bool Convolve(const Convolution& convolution) override {
    Use(Queue::kMain);
    return Queued(convolver_->Run(convolution, *this));
  }

  bool Multiply(const Product& product) override {
    Use(Queue::kMain);
    return Queued(multiplier_->Run(product, *this));
  }

  void Sort(const PairSort& sort) override {
    if (sort.count > std::numeric_limits<int>::max())
      return Fail(absl::OutOfRangeError("too many boxes to sort"));
    size_t bytes = 0;
    const auto run = [&](void* workspace) {
      Fail(Check(cuda::SortPairs(workspace, bytes, sort.keys, sort.sorted_keys,
                                 sort.values, sort.sorted_values, sort.count,
                                 sort.bits, Use(Queue::kMain)),
                 "sorting"));
    };
    run(nullptr);
    run(Allocate(bytes).get());
  }

  absl::StatusOr<std::unique_ptr<DeviceGroup>> Join(
      const HostGroup& hosts) override {
    return cuda::JoinWithNccl(hosts, *this, Use(Queue::kMain));
  }

 private:
  // Makes this GPU the calling thread's, which costs nothing if it is already.
  cudaStream_t Use(Queue queue) const {
    cudaSetDevice(index_);
    return (queue == Queue::kMain ? main_ : background_).get();
  }

  // After a failure, callers should not look for another way.
  bool Queued(const absl::StatusOr<bool>& result) {
    Fail(result.status());
    return result.value_or(true);
  }

  void QueueKernel(Queue queue, std::type_index type, const void* kernel,
                   int64_t count) override {
    const auto launcher = launchers_.find(type);
    Fail(Check(launcher == launchers_.end()
                   ? cudaErrorInvalidDeviceFunction
                   : launcher->second(kernel, count, Use(queue)),
               type.name()));
  }

  void QueueCopy(Queue queue, const std::byte* from, std::byte* to,
                 size_t bytes) override {
    Fail(Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, Use(queue)),
               "copying"));
  }

  void QueueZeros(Queue queue, std::byte* to, size_t bytes) override {
    Fail(Check(cudaMemsetAsync(to, 0, bytes, Use(queue)), "clearing"));
  }

  void Wait(Queue queue) final {
    Fail(Check(cudaStreamSynchronize(Use(queue)), "running"));
  }

  void BeginRecording() override {
    // Relaxed: a pool may grow meanwhile, and loaders go on uploading.
    Fail(Check(
        cudaStreamBeginCapture(Use(Queue::kMain), cudaStreamCaptureModeRelaxed),
        "recording a step"));
  }

  Recording EndRecording() override {
    cudaGraph_t captured = nullptr;
    cudaError_t error = cudaStreamEndCapture(Use(Queue::kMain), &captured);
    const cuda::Graph graph(captured);
    cudaGraphExec_t executable = nullptr;
    if (error == cudaSuccess)
      error = cudaGraphInstantiateWithFlags(&executable, captured, 0);
    Fail(Check(error, "recording a step"));
    return [this, owned = cuda::GraphExec(executable)] {
      Fail(Check(cudaGraphLaunch(owned.get(), Use(Queue::kMain)),
                 "replaying a step"));
    };
  }

  const int index_;
  cuda::Launchers launchers_;
  cuda::Stream main_;
  cuda::Stream background_;
  std::unique_ptr<cuda::Multiplier> multiplier_;
  std::unique_ptr<cuda::Convolver> convolver_;
};

}  // namespace

absl::StatusOr<int> CountCudaDevices() {
  int count = 0;
  int driver = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  absl::Status status = Check(error, "starting CUDA");
  if (status.ok()) return count;
  cudaDriverGetVersion(&driver);
  if (driver == 0 || error == cudaErrorNoDevice ||
      error == cudaErrorStubLibrary)
    return 0;
  return status;
}

absl::StatusOr<std::unique_ptr<Accelerator>> OpenCudaDevice(
    const CudaOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(const int count, CountCudaDevices());
  if (count == 0)
    return absl::UnavailableError("there is no NVIDIA GPU, or no driver");
  FRCNN_REQUIRE(options.index >= 0 && options.index < count, "there is no GPU ",
                options.index, ": this process sees ", count);
  cudaDeviceProp properties;
  FRCNN_RETURN_IF_ERROR(Check(
      cudaGetDeviceProperties(&properties, options.index), "starting CUDA"));
  const bool halves = !options.float32 && properties.major >= 8;
  auto device =
      std::make_unique<CudaDevice>(options.index, properties.name,
                                   halves ? DType::kBFloat16 : DType::kFloat32);
  FRCNN_RETURN_IF_ERROR(device->Start());
  return device;
}

}  // namespace frcnn
