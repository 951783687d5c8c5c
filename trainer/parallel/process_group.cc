#include "frcnn/trainer/parallel/process_group.h"

#include <algorithm>
#include <utility>

namespace frcnn {
namespace {

class Alone : public ProcessGroup {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void Broadcast(std::span<std::byte> /*bytes*/) override {}
  std::vector<std::string> Exchange(std::string_view own) override {
    return {std::string(own)};
  }
  void StartSum(std::span<const Tensor> /*tensors*/) override {}
  void AdvanceSums() override {}
  void FinishSums() override {}
};

}  // namespace

std::string ProcessGroup::FromLeader(std::string_view text) {
  return std::move(Exchange(leads() ? text : "")[0]);
}

bool ProcessGroup::Any(bool own) {
  return !std::ranges::all_of(Exchange(own ? "1" : ""), &std::string::empty);
}

HostGroup ProcessGroup::AsHosts() {
  return {
      .rank = rank(),
      .size = size(),
      .broadcast = [this](std::span<std::byte> bytes) { Broadcast(bytes); },
      .sum =
          [this](std::span<float> values) {
            StartSum({{Tensor::Borrow(values.data(), {std::ssize(values)})}});
            FinishSums();
          }};
}

ProcessGroup& OneProcess() {
  static auto* const alone = new Alone;
  return *alone;
}

}  // namespace frcnn
