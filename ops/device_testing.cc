#include "frcnn/ops/device_testing.h"

#include <algorithm>
#include <cstdlib>

#include "frcnn/base/testing.h"
#include "frcnn/ops/cuda/open.h"
#include "frcnn/ops/elementwise.h"
#include "frcnn/ops/simulated_device.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {

void DeviceTest::SetUp() {
  const bool float32 = GetParam().ends_with("fp32");
  if (GetParam().starts_with("simulated")) {
    // One precision takes each way through a layer.
    device_ = MakeSimulatedDevice(
        {.activations = float32 ? DType::kFloat32 : DType::kBFloat16,
         .fuses = !float32});
    return;
  }
  auto gpu = OpenCudaDevice({.float32 = float32});
  if (!gpu.ok() && !std::getenv("FRCNN_REQUIRE_GPU"))
    GTEST_SKIP() << "no GPU: " << gpu.status().message();
  ASSERT_OK(gpu);
  device_ = *std::move(gpu);
}

Tensor DeviceTest::Random(Shape shape, uint64_t seed, float deviation) {
  Tensor tensor = RandomTensor(std::move(shape), seed, deviation);
  for (float& x : tensor.values<float>()) x = FromBFloat16(ToBFloat16(x));
  return tensor;
}

BoxSets DeviceTest::There(const BoxSets& sets) const {
  return {There(sets.boxes), There(sets.counts)};
}

Objects DeviceTest::There(const Objects& objects) const {
  return {There(objects.boxes), There(objects.counts), There(objects.labels),
          There(objects.ignored), There(objects.visibility)};
}

Tensor DeviceTest::Activation(const Tensor& tensor) const {
  if (!tensor.defined()) return {};
  return Convert(There(tensor), device_->activations()).value();
}

void DeviceTest::ExpectClose(const Tensor& actual,
                             const Tensor& expected) const {
  EXPECT_NE(actual.device(), nullptr);
  EXPECT_LT(RelativeError(actual.ToHost().value(), expected),
            halves() ? 6e-3 : 2e-5);
}

void DeviceTest::ExpectSame(const Tensor& actual, const Tensor& expected) {
  EXPECT_NE(actual.device(), nullptr);
  const Tensor copy = actual.ToHost().value();
  ASSERT_EQ(copy.shape(), expected.shape());
  ASSERT_EQ(copy.dtype(), expected.dtype());
  if (copy.dtype() == DType::kFloat32) {
    EXPECT_LT(RelativeError(copy, expected), 1e-5);
  } else if (copy.dtype() == DType::kInt32) {
    EXPECT_EQ(copy.ToVector<int32_t>(), expected.ToVector<int32_t>());
  } else {
    EXPECT_TRUE(std::ranges::equal(copy.bytes(), expected.bytes()));
  }
}

}  // namespace frcnn
