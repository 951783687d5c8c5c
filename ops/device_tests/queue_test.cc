#include <thread>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/ops/device_testing.h"
#include "frcnn/ops/elementwise.h"
#include "frcnn/ops/simulated_device.h"
#include "frcnn/ops/top_k.h"
#include "frcnn/tensor/step_cache.h"

namespace frcnn {
namespace {

using QueueTest = DeviceTest;
FRCNN_ON_EVERY_DEVICE(QueueTest);

TEST(BFloat16Test, RoundsToTheNearestAndHalvesToEven) {
  const auto rounded = [](float x) { return FromBFloat16(ToBFloat16(x)); };
  EXPECT_EQ(rounded(257), 256);
  EXPECT_EQ(rounded(259), 260);
  EXPECT_EQ(rounded(-257.01f), -258);
  EXPECT_EQ(rounded(INFINITY), INFINITY);
  EXPECT_TRUE(std::isnan(rounded(BitCast<float>(0x7F800001))));
}

TEST_P(QueueTest, CopiesAndFillsAnySize) {
  for (const int64_t size : {0, 1, 256, 257, 100003}) {
    const Tensor x = Random({size}, size);
    ExpectSame(There(x).Clone(), x);
    ExpectSame(Tensor::Full({size}, -2.5f, device()),
               Tensor::Full({size}, -2.5f));
    ExpectSame(Tensor::Full<uint8_t>({size}, 7, device()),
               Tensor::Full<uint8_t>({size}, 7));
    ExpectSame(Tensor::Zeros({size}, DType::kUInt64, device()),
               Tensor::Zeros({size}, DType::kUInt64));
  }
}

TEST_P(QueueTest, RefusesTensorsOfTwoPlaces) {
  const Tensor x = Random({4}, 1);
  EXPECT_ERROR(AddInto(x, There(x)), "different devices");
}

TEST_P(QueueTest, ReplaysAStepOnNewInputsAndKeepsItsConstants) {
  StepCache steps(*device());
  const Tensor total = There(Tensor::Zeros({1}));
  int calls = 0;
  float expected_total = 0;
  for (int i = 0; i < 12; ++i) {
    const int64_t size = i % 2 == 0 ? 700 : 5;
    const Tensor x = Random({1, size}, i);
    const Tensor inputs[] = {There(x), {}, Tensor::Full<float>({1}, i)};
    const auto best = steps.Run(inputs, [&](std::span<const Tensor> in) {
      ++calls;
      EXPECT_OK(AddInto(in[2], total));
      EXPECT_OK(AddInto(There(Random({1, size}, 99)), in[0]));
      return TopK(in[0], 3);
    });
    ASSERT_OK(best);
    ASSERT_OK(AddInto(Random({1, size}, 99), x));
    EXPECT_EQ(best->ToVector<int32_t>(), TopK(x, 3)->ToVector<int32_t>());
    expected_total += i;
  }
  EXPECT_EQ(calls, 4);
  EXPECT_EQ(steps.recordings(), 2);
  ExpectSame(total, Tensor::Full({1}, expected_total));
}

TEST_P(QueueTest, AStepMayNeitherWaitNorLeaveATensor) {
  const Tensor x = There(Random({4}, 1));
  EXPECT_ERROR(device()->InStep([&] { return x.ToHost().status(); }),
               "may not wait");
  Tensor kept;
  EXPECT_ERROR(device()->InStep([&] {
    kept = x.Clone();
    return absl::OkStatus();
  }),
               "outlived");
}

// The main queue has yet to read each upload when its memory is given up.
TEST_P(QueueTest, UploadsDoNotOverwriteWhatTheMainQueueStillNeeds) {
  const Tensor sum = There(Tensor::Zeros({5000}));
  const Tensor expected = Tensor::Zeros({5000});
  size_t footprint = 0;
  for (int i = 0; i < 12; ++i) {
    absl::StatusOr<Tensor> term;
    std::jthread([&] {
      term = InBackground(device(), [&]() -> absl::StatusOr<Tensor> {
        return There(Random({5000}, i));
      });
    }).join();
    ASSERT_OK(term);
    ASSERT_OK(AddInto(*term, sum));
    ASSERT_OK(AddInto(Random({5000}, i), expected));
    if (i % 3 == 2) {
      ASSERT_OK(device()->Synchronize());
    }
    if (i == 5) footprint = device()->footprint();
  }
  ExpectSame(sum, expected);
  EXPECT_EQ(device()->footprint(), footprint);
}

TEST_P(QueueTest, AGroupOfOneSumsInsideARecording) {
  const auto group = Accelerator::Of(device()).Join(
      {.broadcast = [](auto) {}, .sum = [](auto) {}});
  ASSERT_OK(group);
  StepCache steps(*device());
  for (int i = 0; i < 3; ++i) {
    const Tensor x = Random({3000}, i);
    const auto sum = steps.Run({{There(x)}}, [&](std::span<const Tensor> in) {
      (*group)->StartSum(in);
      (*group)->FinishSums();
      return in[0];
    });
    ASSERT_OK(sum);
    EXPECT_EQ(sum->ToVector<float>(), x.ToVector<float>());
  }
}

TEST_P(QueueTest, GoesOnAfterRunningOutOfMemory) {
  const SimulatedMemoryLimit limit(1 << 30);
  EXPECT_THROW(Tensor::Empty({int64_t{1} << 40}, DType::kUInt8, device()),
               std::bad_alloc);
  ExpectSame(Tensor::Full({3}, 1.f, device()), Tensor::Full({3}, 1.f));
}

}  // namespace

}  // namespace frcnn
