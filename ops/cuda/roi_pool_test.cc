#include "frcnn/ops/cuda/roi_pool.h"

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdint>

#include "frcnn/base/testing.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/ops/classic_boxes.h"
#include "frcnn/tensor/testing.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

// A copy of a tensor on the device.
class OnDevice {
 public:
  explicit OnDevice(const Tensor& host) : host_(host.Clone()) {
    EXPECT_EQ(cudaMalloc(&data_, host.bytes().size()), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(data_, host.bytes().data(), host.bytes().size(),
                         cudaMemcpyHostToDevice),
              cudaSuccess);
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() { EXPECT_EQ(cudaFree(data_), cudaSuccess); }

  float* floats() const { return static_cast<float*>(data_); }
  int32_t* ints() const { return static_cast<int32_t*>(data_); }

  Tensor Fetch() const {
    EXPECT_EQ(cudaMemcpy(host_.bytes().data(), data_, host_.bytes().size(),
                         cudaMemcpyDeviceToHost),
              cudaSuccess);
    return host_;
  }

 private:
  Tensor host_;
  void* data_ = nullptr;
};

TEST(CudaRoiPoolTest, AgreesWithTheCpuAndFlagsBadIndices) {
  int devices = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&devices);
      error != cudaSuccess)
    GTEST_SKIP() << "no GPU: " << cudaGetErrorString(error);

  const Tensor host_features = RandomTensor({3, 19, 25, 37}, 1);
  const Tensor host_rois =
      ToClassicRois({RandomBoxes({3, 50, 4}, {-99, -99, 700, 500}, 8, 400, 2)})
          .value();
  for (const Layout feature_layout : {Layout::kNhwc, Layout::kNchw}) {
    for (const Layout pooled_layout : {Layout::kNhwc, Layout::kNchw}) {
      const RoiPoolOptions options{.width = 6,
                                   .feature_layout = feature_layout,
                                   .pooled_layout = pooled_layout};
      const RoiPooled expected =
          RoiPool(host_features, host_rois, options).value();
      const Shape& shape = expected.values.shape();
      const OnDevice features(host_features);
      const OnDevice rois(host_rois);
      const OnDevice values(Tensor::Full(shape, NAN));
      const OnDevice argmax(Tensor::Full<int32_t>(shape, -7));
      const OnDevice bad_index(Tensor::Zeros({1}, DType::kInt32));
      CudaRoiPoolBuffers buffers{features.floats(), host_features.shape(),
                                 rois.floats(),     host_rois.dim(0),
                                 values.floats(),   argmax.ints(),
                                 bad_index.ints()};
      ASSERT_OK(CudaRoiPool(buffers, options, nullptr));
      EXPECT_EQ(RelativeError(values.Fetch(), expected.values), 0);
      ASSERT_EQ(argmax.Fetch().ToVector<int32_t>(),
                expected.argmax.ToVector<int32_t>());
      EXPECT_EQ(*bad_index.Fetch().data<int32_t>(), 0);

      const Tensor host_gradient = RandomTensor(shape, 3);
      const Tensor expected_sums = host_features.Clone();
      ASSERT_OK(RoiPoolBackward(host_gradient, expected.argmax, options,
                                expected_sums));
      const OnDevice gradient(host_gradient);
      const OnDevice sums(host_features);
      ASSERT_OK(CudaRoiPoolBackward(gradient.floats(), argmax.ints(),
                                    host_gradient.size(), sums.floats(),
                                    nullptr));
      EXPECT_LT(RelativeError(sums.Fetch(), expected_sums), 1e-6);

      buffers.feature_shape[0] = 2;
      ASSERT_OK(CudaRoiPool(buffers, options, nullptr));
      EXPECT_EQ(*bad_index.Fetch().data<int32_t>(), 1);
    }
  }
}

TEST(CudaRoiPoolTest, ChecksItsArgumentsWithoutADevice) {
  CudaRoiPoolBuffers buffers{.feature_shape = {1, 4, 4, 2}};
  EXPECT_OK(CudaRoiPool(buffers, {}, nullptr));
  EXPECT_ERROR(CudaRoiPool(buffers, {.spatial_scale = 0}, nullptr),
               "must be positive");
  buffers.roi_count = 1;
  EXPECT_ERROR(CudaRoiPool(buffers, {}, nullptr), "is null");
  EXPECT_ERROR(CudaRoiPoolBackward(nullptr, nullptr, 1, nullptr, nullptr),
               "is null");
}

}  // namespace
}  // namespace frcnn
