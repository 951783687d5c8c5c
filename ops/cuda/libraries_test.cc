// What can be asked of NVIDIA's libraries with no GPU.

#include <string>
#include <vector>

#include "Eigen/Core"
#include "frcnn/base/testing.h"
#include "frcnn/ops/cuda/conv_graph.h"
#include "frcnn/ops/cuda/conv_planner.h"
#include "frcnn/ops/cuda/multiplier.h"
#include "frcnn/ops/cuda/open.h"
#include "gtest/gtest.h"

namespace frcnn::cuda {
namespace {

using Computes = Convolution::Computes;

struct Layer {
  const char* name;
  Volume input;
  int64_t outputs;
  Extent kernel;
  int stride;
};

// The kinds that the presets have, at their sizes.
constexpr Layer kLayers[] = {
    {"stem", {2, {1, 800, 1344}, 3}, 64, {1, 7, 7}, 2},
    {"P2", {2, {1, 200, 336}, 256}, 256, {1, 3, 3}, 1},
    {"strided", {16, {1, 100, 168}, 256}, 256, {1, 3, 3}, 2},
    {"projection", {2, {1, 50, 84}, 1024}, 2048, {1, 1, 1}, 2},
    {"keypoints", {256, {1, 14, 14}, 512}, 512, {1, 3, 3}, 1},
    {"lite P6", {1, {1, 1, 2}, 96}, 96, {1, 3, 3}, 1},
    {"frames", {2, {3, 64, 84}, 64}, 64, {1, 3, 3}, 1},
    {"clips", {2, {3, 32, 42}, 128}, 128, {3, 3, 3}, 1},
    {"odd", {3, {1, 9, 11}, 5}, 7, {1, 3, 3}, 2}};

Convolution PassOf(const Layer& layer, Computes computes) {
  const Extent padding = {layer.kernel.t / 2, layer.kernel.h / 2,
                          layer.kernel.w / 2};
  const Extent& in = layer.input.extent;
  const Extent out = {in.t, (in.h - 1) / layer.stride + 1,
                      (in.w - 1) / layer.stride + 1};
  return {.computes = computes,
          .input_size = layer.input,
          .output_size = {layer.input.count, out, layer.outputs},
          .kernel = layer.kernel,
          .stride = {1, layer.stride, layer.stride},
          .padding = padding};
}

// cuDNN plans for a card that is only described. These are an H100's figures.
class CudnnTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!Cudnn().status().ok()) GTEST_SKIP() << Cudnn().status();
  }

  static Descriptor Card() {
    const std::string json = R"({
      "deviceName": "NVIDIA H100 80GB HBM3",
      "deviceVer": 900, "driverVer": 13000, "cudaDeviceId": 0,
      "pciDeviceId": 0, "isTccDriver": 0, "supportCoopLaunch": 1,
      "multiProcessorCount": 132, "warpSize": 32, "regsPerBlock": 65536,
      "maxRegistersPerSM": 65536, "maxCtasPerSM": 32,
      "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048,
      "maxBlockSize": [1024, 1024, 64],
      "maxGridSize": [2147483647, 65535, 65535],
      "maxSharedMemoryPerBlock": 49152, "maxSharedMemoryPerBlockOptin": 232448,
      "reservedSharedMemoryPerBlock": 1024, "l2CacheSize": 52428800,
      "totalGlobalMem": 85000000000, "smClockRateKHz": 1980000,
      "memClockRateKHz": 2619000})";
    return Descriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
        .SetArray(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
                  std::ssize(json), json.data())
        .Finalize();
  }

  static bool HasEngine(const Convolution& convolution, DType type) {
    const auto plan = PlanConvolution(Card(), convolution, type);
    EXPECT_OK(plan);
    return plan.ok() && plan->has_value();
  }
};

TEST_F(CudnnTest, HasAnEngineForEveryPassOfEveryLayer) {
  for (const Layer& layer : kLayers) {
    for (const DType type : {DType::kBFloat16, DType::kFloat32}) {
      for (const Computes computes :
           {Computes::kOutput, Computes::kInput, Computes::kWeight}) {
        EXPECT_TRUE(HasEngine(PassOf(layer, computes), type))
            << layer.name << " in " << SizeOf(type) << " bytes, pass "
            << static_cast<int>(computes);
      }
    }
  }
}

TEST_F(CudnnTest, FusesTheEpiloguesOfResidualBlocks) {
  alignas(16) static char array[16];
  for (const Fusion& fusion :
       {Fusion{.bias = array}, Fusion{.bias = array, .relu = true},
        Fusion{.bias = array, .addend = array, .relu = true}}) {
    Convolution convolution = PassOf(kLayers[1], Computes::kOutput);
    convolution.input = convolution.weight = convolution.output = array;
    convolution.fusion = fusion;
    EXPECT_TRUE(HasEngine(convolution, DType::kBFloat16))
        << (fusion.addend != nullptr) << fusion.relu;
    EXPECT_OK(BindConvolution(convolution, array).status());
  }
}

TEST_F(CudnnTest, RefusesSizesThatDisagree) {
  Convolution convolution = PassOf(kLayers[1], Computes::kOutput);
  ++convolution.output_size.extent.h;
  EXPECT_FALSE(PlanConvolution(Card(), convolution, DType::kBFloat16).ok());
}

TEST(ColumnMajorProductTest, IsTheRowMajorProduct) {
  using RowMajor = Eigen::Matrix<float, -1, -1, Eigen::RowMajor>;
  const RowMajor a = RowMajor::Random(2, 3);
  const RowMajor b = RowMajor::Random(3, 5);
  const RowMajor expected = a.lazyProduct(b);
  const RowMajor a_transposed = a.transpose();
  const RowMajor b_transposed = b.transpose();
  const auto operand = [](const ColumnMajorProduct::Matrix& m) {
    Eigen::MatrixXf stored = Eigen::MatrixXf::Map(
        static_cast<const float*>(m.data), m.rows, m.columns);
    if (m.transposed) stored.transposeInPlace();
    return stored;
  };
  for (const int flips : {0, 1, 2, 3}) {
    const bool flip_a = flips & 1;
    const bool flip_b = flips & 2;
    const ColumnMajorProduct blas({.rows = 2,
                                   .columns = 5,
                                   .depth = 3,
                                   .a = (flip_a ? a_transposed : a).data(),
                                   .b = (flip_b ? b_transposed : b).data(),
                                   .a_transposed = flip_a,
                                   .b_transposed = flip_b});
    const Eigen::MatrixXf result =
        operand(blas.first).lazyProduct(operand(blas.second));
    ASSERT_EQ(result.rows(), blas.result.rows);
    ASSERT_EQ(result.cols(), blas.result.columns);
    EXPECT_TRUE(RowMajor::Map(result.data(), 2, 5).isApprox(expected));
  }
}

TEST(OpenCudaDeviceTest, SaysWhatIsMissing) {
  const int count = CountCudaDevices().value();
  EXPECT_ERROR(OpenCudaDevice({.index = count}),
               count == 0 ? "no NVIDIA GPU" : "there is no GPU");
}

}  // namespace

}  // namespace frcnn::cuda
