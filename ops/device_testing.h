// A fixture that runs each test on simulated devices, and on a GPU if there is
// one, in both precisions:
//
//   using PoolTest = DeviceTest;
//   FRCNN_ON_EVERY_DEVICE(PoolTest);
//   TEST_P(PoolTest, MatchesTheHost) {
//     const Tensor x = Random({1, 8, 8, 16}, 1);
//     ExpectClose(MaxPool(Activation(x), {}).value(), MaxPool(x, {}).value());
//   }

#ifndef FRCNN_OPS_DEVICE_TESTING_H_
#define FRCNN_OPS_DEVICE_TESTING_H_

#include <cstdint>
#include <memory>
#include <string>

#include "frcnn/ops/accelerator.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/tensor/tensor.h"
#include "gtest/gtest.h"

#define FRCNN_ON_EVERY_DEVICE(Suite)                                           \
  INSTANTIATE_TEST_SUITE_P(On, Suite,                                          \
                           testing::Values("simulated_fp32", "simulated_bf16", \
                                           "gpu_fp32", "gpu_bf16"),            \
                           [](const auto& test) { return test.param; })

namespace frcnn {

class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  // Skips the test if it needs a GPU and there is none, or fails it if
  // FRCNN_REQUIRE_GPU is set.
  void SetUp() override;

  Device* device() const { return device_.get(); }
  bool halves() const { return device_->activations() == DType::kBFloat16; }

  // Normally distributed, on the host, and exact as bfloat16s.
  static Tensor Random(Shape shape, uint64_t seed, float deviation = 1);

  // Copies on the device. An undefined tensor stays so.
  Tensor There(const Tensor& tensor) const { return tensor.To(device()); }
  BoxSets There(const BoxSets& sets) const;
  Objects There(const Objects& objects) const;
  // In its type of activations.
  Tensor Activation(const Tensor& tensor) const;

  // Within the rounding of the device's activations.
  void ExpectClose(const Tensor& actual, const Tensor& expected) const;
  // Within that of floats or, for integers, equal.
  static void ExpectSame(const Tensor& actual, const Tensor& expected);

 private:
  std::unique_ptr<Accelerator> device_;
};

}  // namespace frcnn

#endif  // FRCNN_OPS_DEVICE_TESTING_H_
