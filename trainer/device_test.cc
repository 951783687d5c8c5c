// Training on a device, against the host.

#include <filesystem>
#include <string>
#include <vector>

#include "frcnn/base/file.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/device_testing.h"
#include "frcnn/ops/simulated_device.h"
#include "frcnn/trainer/testing/small_run.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

constexpr char kFinal[] = "model_final.safetensors";

class DeviceTraining : public DeviceTest {
 protected:
  DeviceTraining() { small_.data.train.mutable_images(0)->clear_objects(); }

  // Rounding to bfloat16 changes which regions are sampled, so that only the
  // losses stay near.
  void ExpectSameRun(const std::string& settings) {
    std::vector<StepReport> expected;
    ASSERT_OK(small_.Run(settings, {.out = host_, .on_step = [&](auto& report) {
                                      expected.push_back(report);
                                    }}));
    ASSERT_OK(small_.Run(settings, {.out = out_,
                                    .device = device(),
                                    .on_step = [&](const StepReport& report) {
                                      steps_.push_back(report);
                                    }}));
    ASSERT_EQ(steps_.size(), expected.size());
    for (size_t i = 0; i < steps_.size(); ++i) {
      EXPECT_NEAR(steps_[i].loss / expected[i].loss, 1, halves() ? 0.2 : 1e-4)
          << "step " << i + 1;
    }
    if (!halves()) {
      EXPECT_LT(WorstError(out_ / kFinal, host_ / kFinal), 1e-3);
    }
    EXPECT_EQ(ReadFile(out_ / "config.txtpb"),
              ReadFile(host_ / "config.txtpb"));
  }

  int Replays() const {
    return std::ranges::count(steps_, true, &StepReport::replayed);
  }

  SmallRun small_ = {.base = std::string(kComparable)};
  std::vector<StepReport> steps_;
  const fs::path host_ = FreshDirectory("host");
  const fs::path out_ = FreshDirectory("device");
};
FRCNN_ON_EVERY_DEVICE(DeviceTraining);

TEST_P(DeviceTraining, ReplaysStepsAndMatchesTheHost) {
  ExpectSameRun("steps: 12 batch: 2 validation { every: 5 }");
  EXPECT_GE(Replays(), 6);
}

TEST_P(DeviceTraining, AccumulatesAsTheHostDoes) {
  ExpectSameRun("steps: 4 batch: 3 images_per_pass: 2");
  EXPECT_EQ(Replays(), 0);
}

TEST_P(DeviceTraining, AlternatesAsTheHostDoes) {
  ExpectSameRun(
      "steps: 16 batch: 2 alternating { proposals: 20 rpn_fraction: 0.5 }");
  EXPECT_GT(Replays(), 0);
}

TEST_P(DeviceTraining, ResumesOnTheOtherKindOfDevice) {
  for (const std::string method : {"end_to_end {}", "alternating {}"}) {
    const std::string settings = "steps: 18 batch: 2 " + method;
    const fs::path whole = FreshDirectory("whole");
    const fs::path moved = FreshDirectory("moved");
    ASSERT_OK(small_.Run(settings, {.out = whole}));
    EXPECT_ERROR(small_.RunUntil(2, settings, {.out = moved}), "stopped");
    for (const int step : {5, 5}) {
      EXPECT_ERROR(
          small_.RunUntil(step, settings, {.out = moved, .device = device()}),
          "stopped");
    }
    ASSERT_OK(small_.Run(settings, {.out = moved}));
    if (!halves()) {
      EXPECT_LT(WorstError(moved / kFinal, whole / kFinal), 1e-3) << method;
    }
  }
}

TEST_P(DeviceTraining, StopsBeforeADivergingUpdate) {
  EXPECT_ERROR(small_.Run("steps: 50 batch: 2 solver { learning_rate: 1e6 "
                          "max_gradient_norm: 0 }",
                          {.out = out_, .device = device()}),
               "diverged at step");
}

TEST_P(DeviceTraining, LearnsShapesInHalfPrecision) {
  if (!halves()) GTEST_SKIP() << "in floats, it matches the host";
  small_.data =
      LoadForTraining(
          {.shapes = {.train_images = 400, .val_images = 30, .size = 64}})
          .value();
  const auto scores = small_.Run(
      R"pb(
        steps: 900
        batch: 2
        solver {
          adamw {}
          learning_rate: 0.002
          cosine_decay {}
        }
        validation { every: 1000 }
        model {
          preprocess { short_side: 64 pad_multiple: 32 train_short_sides: 64 }
          box_head {
            roi_align { size: 4 }
            mlp { width: 64 }
          }
        }
      )pb",
      {.out = out_, .device = device()});
  ASSERT_OK(scores);
  EXPECT_GT(scores->value_or(Evaluation()).headline.at(1).second, 0.5);
}

TEST(DeviceMemory, RunningOutNamesTheBatchAndKeepsTheCheckpoint) {
  const SmallRun small = {.base = std::string(kComparable)};
  const std::string settings =
      "steps: 2 batch: 16 model { preprocess { short_side: 192 } }";
  const fs::path out = FreshDirectory();
  EXPECT_ERROR(small.RunUntil(1, settings, {.out = out}), "stopped");
  const std::string saved = ReadFile(out / "checkpoint-1.safetensors").value();

  const SimulatedMemoryLimit limit(48 << 20);
  const auto run = [&](const std::string& more) {
    return small.Run(settings + more,
                     {.out = out, .device = MakeSimulatedDevice().get()});
  };
  const auto result = run("");
  for (const char* text :
       {"out of memory on the simulated device",
        "batch of 16 (16 at once) at size 192", "images_per_pass: 8"})
    EXPECT_ERROR(result, text);
  EXPECT_TRUE(ReadFile(out / "checkpoint-1.safetensors").value() == saved);
  EXPECT_OK(run(" images_per_pass: 1"));
}

}  // namespace

}  // namespace frcnn
