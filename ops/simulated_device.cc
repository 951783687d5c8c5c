#include "frcnn/ops/simulated_device.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "frcnn/ops/conv.h"
#include "frcnn/ops/kernels/instance_kernels.h"
#include "frcnn/ops/kernels/layer_kernels.h"
#include "frcnn/ops/kernels/region_kernels.h"

namespace frcnn {
namespace {

// The memory of all simulated devices, which is open only while work runs.
class Memory {
 public:
  static Memory& Get() {
    static auto* const memory = new Memory;
    return *memory;
  }

  static MemorySource Source() {
    return {.map = [](size_t bytes) { return Get().Map(bytes); },
            .unmap = [](std::byte* base, size_t) { Get().Unmap(base); },
            .segment_bytes = 8 << 20,
            .alignment = 256,
            .on_host = false};
  }

  void Run(const std::vector<std::function<void()>>& work) {
    const std::scoped_lock lock(mutex_);
    Protect(PROT_READ | PROT_WRITE);
    for (const auto& call : work) call();
    Protect(PROT_NONE);
  }

  void set_limit(size_t bytes) { limit_ = bytes; }

 private:
  std::byte* Map(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    size_t total = bytes;
    for (const auto& [base, size] : segments_) total += size;
    if (total > limit_) return nullptr;
    std::byte* base = HostMemory().map(bytes);
    std::memset(base, 0xFF, bytes);
    mprotect(base, bytes, PROT_NONE);
    segments_[base] = bytes;
    return base;
  }

  void Unmap(std::byte* base) {
    const std::scoped_lock lock(mutex_);
    HostMemory().unmap(base, segments_.extract(base).mapped());
  }

  void Protect(int access) {
    for (const auto& [base, size] : segments_) mprotect(base, size, access);
  }

  std::mutex mutex_;
  std::map<std::byte*, size_t> segments_;
  size_t limit_ = std::numeric_limits<size_t>::max();
};

// The odd ones downwards, and then the even ones upwards.
template <typename Visit>
void OutOfOrder(int64_t count, Visit visit) {
  for (int64_t i = count - 1 - count % 2; i > 0; i -= 2) visit(i);
  for (int64_t i = 0; i < count; i += 2) visit(i);
}

struct UnorderedTeam {
  template <typename Visit>
  void ForEach(int64_t count, Visit visit) const {
    OutOfOrder(count, visit);
  }

  template <typename T, typename Term, typename Combine>
  T Reduce(int64_t count, T identity, Term term, Combine combine) const {
    OutOfOrder(count,
               [&](int64_t i) { identity = combine(identity, term(i)); });
    return identity;
  }
};

template <typename Kernel>
std::function<void()> Bind(const void* kernel, int64_t count) {
  return [copy = *static_cast<const Kernel*>(kernel), count] {
    OutOfOrder(count, [&](int64_t item) {
      if constexpr (TeamKernel<Kernel>) {
        typename SharedOf<Kernel>::Type shared;
        std::memset(static_cast<void*>(&shared), 0xFF, sizeof(shared));
        copy(item, UnorderedTeam(), shared);
      } else {
        copy(item);
      }
    });
  };
}

Activations View(const void* array, DType type) {
  return {const_cast<void*>(array), type == DType::kBFloat16};
}

Tensor Read(const void* array, DType type, const Shape& shape) {
  Tensor tensor = Tensor::Empty(shape);
  int64_t i = 0;
  for (float& value : tensor.values<float>())
    value = View(array, type).Get(i++);
  return tensor;
}

void Write(const Tensor& sums, const Fusion& fusion, DType type, void* array) {
  const int64_t columns = sums.dim(-1);
  int64_t i = 0;
  for (float value : sums.values<float>()) {
    if (fusion.bias) value += View(fusion.bias, type).Get(i % columns);
    if (fusion.addend) value += View(fusion.addend, type).Get(i);
    View(array, type).Set(i++, fusion.relu && value < 0 ? 0 : value);
  }
}

void RunConvolution(const Convolution& c, DType type) {
  const Shape input = c.input_size.ToShape(5);
  const Shape output = c.output_size.ToShape(5);
  const Filter filter = {
      .weight = Read(c.weight, type,
                     Volume{output.back(), c.kernel, input.back()}.ToShape(5)),
      .stride = c.stride,
      .padding = c.padding};
  const Tensor x = Read(c.input, type, input);
  const Tensor y = Read(c.output, type, output);
  switch (c.computes) {
    case Convolution::Computes::kOutput:
      return Write(Convolve(x, filter).value(), c.fusion, type, c.output);
    case Convolution::Computes::kInput:
      return Write(ConvolveBackwardData(y, filter, input).value(), {}, type,
                   c.input);
    case Convolution::Computes::kWeight:
      return Write(ConvolveBackwardWeights(y, filter, x).value(), {}, type,
                   c.weight);
  }
}

void RunProduct(const Product& p, DType type) {
  const Tensor a = p.a_transposed
                       ? Read(p.a, type, {p.depth, p.rows}).Permuted({1, 0})
                       : Read(p.a, type, {p.rows, p.depth});
  const Tensor b = p.b_transposed
                       ? Read(p.b, type, {p.columns, p.depth})
                       : Read(p.b, type, {p.depth, p.columns}).Permuted({1, 0});
  Write(Convolve(a, {b}).value(), p.fusion, p.result_type, p.result);
}

void RunSort(const PairSort& sort) {
  std::vector<int64_t> order(sort.count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](int64_t i) { return sort.keys[i] << (64 - sort.bits); });
  for (int64_t i = 0; i < sort.count; ++i) {
    sort.sorted_keys[i] = sort.keys[order[i]];
    sort.sorted_values[i] = sort.values[order[i]];
  }
}

class SimulatedDevice : public Accelerator {
 public:
  explicit SimulatedDevice(const SimulatedDeviceOptions& options)
      : Accelerator("the simulated device", options.activations,
                    Memory::Source(), HostMemory()),
        fuses_(options.fuses) {
    Learn(LayerKernels());
    Learn(RegionKernels());
    Learn(InstanceKernels());
  }

  bool Convolve(const Convolution& c) override {
    if (!fuses_ && !c.fusion.empty()) return false;
    Push(Queue::kMain, [c, type = activations()] { RunConvolution(c, type); });
    return true;
  }

  bool Multiply(const Product& p) override {
    if (!fuses_ && !p.fusion.empty()) return false;
    Push(Queue::kMain, [p, type = activations()] { RunProduct(p, type); });
    return true;
  }

  void Sort(const PairSort& sort) override {
    Push(Queue::kMain, [sort] { RunSort(sort); });
  }

  absl::StatusOr<std::unique_ptr<DeviceGroup>> Join(
      const HostGroup& hosts) override {
    return std::make_unique<Group>(*this, hosts);
  }

 private:
  using Calls = std::vector<std::function<void()>>;

  // Reads at the earliest moment allowed, and writes at the latest.
  class Group : public DeviceGroup {
   public:
    Group(SimulatedDevice& device, HostGroup hosts)
        : device_(device), hosts_(std::move(hosts)) {}

    void StartSum(std::span<const Tensor> tensors) override {
      for (const Tensor& tensor : tensors) {
        float* values = tensor.address<float>();
        auto sums = std::make_shared<std::vector<float>>(tensor.size());
        device_.Push(Queue::kMain, [values, sums, sum = hosts_.sum] {
          std::copy_n(values, sums->size(), sums->begin());
          sum(*sums);
        });
        writes_.push_back([values, sums] { std::ranges::copy(*sums, values); });
      }
    }

    void FinishSums() override {
      for (auto& write : std::exchange(writes_, {}))
        device_.Push(Queue::kMain, std::move(write));
    }

   private:
    SimulatedDevice& device_;
    HostGroup hosts_;
    Calls writes_;
  };

  template <typename... Kernels>
  void Learn(KernelList<Kernels...> /*list*/) {
    (binders_.emplace(typeid(Kernels), Bind<Kernels>), ...);
  }

  void Push(Queue queue, std::function<void()> call) {
    const std::scoped_lock lock(mutex_);
    (queue == Queue::kMain && recording_ ? *recording_ : queues_[queue])
        .push_back(std::move(call));
  }

  void QueueKernel(Queue queue, std::type_index type, const void* kernel,
                   int64_t count) override {
    CHECK(binders_.contains(type)) << type.name() << " is in no KernelList";
    Push(queue, binders_.at(type)(kernel, count));
  }

  void QueueCopy(Queue queue, const std::byte* from, std::byte* to,
                 size_t bytes) override {
    Push(queue, [=] { std::memcpy(to, from, bytes); });
  }

  void QueueZeros(Queue queue, std::byte* to, size_t bytes) override {
    Push(queue, [=] { std::memset(to, 0, bytes); });
  }

  void Wait(Queue queue) override {
    const std::scoped_lock lock(mutex_);
    CHECK(queue != Queue::kMain || !recording_) << "a wait in a recording";
    Memory::Get().Run(std::exchange(queues_[queue], {}));
  }

  void BeginRecording() override {
    const std::scoped_lock lock(mutex_);
    recording_ = std::make_unique<Calls>();
  }

  Recording EndRecording() override {
    const std::scoped_lock lock(mutex_);
    return [this, calls = std::move(recording_)] {
      for (const auto& call : *calls) Push(Queue::kMain, call);
    };
  }

  const bool fuses_;
  std::map<std::type_index, decltype(&Bind<FillKernel>)> binders_;
  std::mutex mutex_;
  std::map<Queue, Calls> queues_;
  std::unique_ptr<Calls> recording_;
};

}  // namespace

std::unique_ptr<Accelerator> MakeSimulatedDevice(
    const SimulatedDeviceOptions& options) {
  return std::make_unique<SimulatedDevice>(options);
}

SimulatedMemoryLimit::SimulatedMemoryLimit(size_t bytes) {
  Memory::Get().set_limit(bytes);
}

SimulatedMemoryLimit::~SimulatedMemoryLimit() {
  Memory::Get().set_limit(std::numeric_limits<size_t>::max());
}

}  // namespace frcnn
