// Training on several processes, against one. The tests of `Ranks` are run by
// those of `Launch`, which start this program again under mpiexec.

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "frcnn/base/file.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/simulated_device.h"
#include "frcnn/trainer/parallel/batch_share.h"
#include "frcnn/trainer/parallel/mpi_group.h"
#include "frcnn/trainer/testing/small_run.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

constexpr char kFinal[] = "model_final.safetensors";

TEST(BatchShare, CoversEachImageOnce) {
  for (int batch = 1; batch <= 9; ++batch) {
    for (int processes = 1; processes <= 5; ++processes) {
      for (const int limit : {0, 1, 2, 4}) {
        int next = 0;
        bool split = false;
        for (int rank = 0; rank < processes; ++rank) {
          const BatchShare share =
              BatchShare::Of(batch, limit, rank, processes);
          split |= share.passes > 1;
          EXPECT_EQ(share.split, split);
          EXPECT_EQ(share.idle, rank >= batch);
          for (int pass = 0; pass < share.passes && !share.idle; ++pass) {
            const auto [first, count] = share.Part(pass);
            EXPECT_EQ(first, next);
            EXPECT_TRUE(count > 0 && (limit == 0 || count <= limit));
            next += count;
          }
        }
        EXPECT_EQ(next, batch);
      }
    }
  }
}

// The leader of two, whose partner adds nothing.
class Spy : public ProcessGroup {
 public:
  int rank() const override { return 0; }
  int size() const override { return 2; }
  void Broadcast(std::span<std::byte> /*bytes*/) override {}
  std::vector<std::string> Exchange(std::string_view own) override {
    return {std::string(own), ""};
  }
  void StartSum(std::span<const Tensor> tensors) override {
    for (const Tensor& tensor : tensors) floats += tensor.size();
  }
  void AdvanceSums() override { started.insert(floats); }
  void FinishSums() override {}

  int64_t floats = 0;
  // The totals that were under way after some layer's backward step.
  std::set<int64_t> started;
};

TEST(Buckets, StartWhileTheBackwardPassGoesOn) {
  Spy group;
  ASSERT_OK(SmallRun().Run("steps: 1 validation { enabled: false }",
                           {.out = FreshDirectory(), .group = &group}));
  EXPECT_GE(group.started.size(), 5);
}

class Ranks : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    group_ = MpiGroup::JoinIfLaunched().value().release();
  }
  static void TearDownTestSuite() {
    EXPECT_OK(group_->Leave(absl::OkStatus(), [](const absl::Status&) {}));
  }

  // Each process has its own, as on machines that share no disk.
  static fs::path Folder(std::string_view name) {
    return FreshDirectory(absl::StrCat(name, group_->rank()));
  }

  // Four images of different sizes, of which one has no object.
  Ranks() {
    auto& images = *small_.data.train.mutable_images();
    images.Clear();
    for (const int size : {64, 96, 128, 160}) {
      *images.Add() = GenerateShapes({.train_images = 1,
                                      .size = size,
                                      .seed = static_cast<uint64_t>(size)},
                                     ShapesSplit::kTrain)
                          .value()
                          .images(0);
    }
    images[1].clear_objects();
  }

  void ExpectSameAsAlone(const std::string& settings,
                         Device* device = nullptr) {
    SCOPED_TRACE(settings);
    const fs::path alone = Folder("alone");
    const fs::path out = Folder("together");
    std::vector<double> losses;
    const auto expected = small_.Run(
        settings, {.out = alone, .on_step = [&](const StepReport& report) {
                     losses.push_back(report.loss);
                   }});
    size_t step = 0;
    const auto actual = small_.Run(
        settings, {.out = out,
                   .device = device,
                   .group = group_,
                   .on_step = [&](const StepReport& report) {
                     EXPECT_NEAR(report.loss / losses.at(step++), 1, 1e-4);
                     replays_ += report.replayed;
                   }});
    EXPECT_EQ(step, losses.size());
    EXPECT_NEAR(actual.value().value_or(Evaluation()).headline.at(0).second,
                expected.value().value_or(Evaluation()).headline.at(0).second,
                1e-4);
    if (group_->leads()) {
      const double error = WorstError(out / kFinal, alone / kFinal);
      std::cout << "worst error " << error << " with " << settings << '\n';
      EXPECT_LT(error, 1e-4);
      EXPECT_EQ(ReadFile(out / "config.txtpb"),
                ReadFile(alone / "config.txtpb"));
    } else {
      EXPECT_TRUE(fs::is_empty(out));
    }
  }

  static inline MpiGroup* group_ = nullptr;
  SmallRun small_ = {.base = std::string(kComparable)};
  int replays_ = 0;
};

TEST_F(Ranks, DISABLED_MatchOneProcess) {
  // With three processes, one is idle.
  ExpectSameAsAlone("steps: 10 batch: 2 validation { every: 4 }");
  // The default widths and sizes, with tensors too large to travel packed.
  small_.base = "solver { sgd {} learning_rate: 0.01 }";
  ExpectSameAsAlone("steps: 10 batch: 2");
}

TEST_F(Ranks, DISABLED_ShareAnUnevenBatch) {
  ExpectSameAsAlone("steps: 4 batch: 5");
  // Only some have two passes, and the images do not fill their quotas.
  ExpectSameAsAlone(
      "steps: 4 batch: 5 images_per_pass: 2 model { roi_sampling { samples: "
      "100 } }");
  ExpectSameAsAlone("steps: 4 batch: 5 images_per_pass: 1");
}

TEST_F(Ranks, DISABLED_MatchOnDevices) {
  const auto device = MakeSimulatedDevice();
  ExpectSameAsAlone("steps: 10 batch: 2", device.get());
  EXPECT_GE(replays_, 4);
  ExpectSameAsAlone("steps: 3 batch: 5 images_per_pass: 1", device.get());
}

TEST_F(Ranks, DISABLED_MatchWithMasksKeypointsAndClips) {
  small_.data =
      LoadForTraining(
          {.data = "shapes_video",
           .shapes = {.train_images = 16, .val_images = 8, .size = 64}})
          .value();
  const std::string heads = R"pb(
    model {
      mask_head { pool_size: 4 layers: 1 channels: 8 }
      keypoint_head { pool_size: 4 layers: 1 channels: 8 }
    }
  )pb";
  const auto device = MakeSimulatedDevice();
  for (const char* preset : {"mask_keypoint_rcnn_tiny", "tube_rcnn_tiny"}) {
    small_.preset = preset;
    ExpectSameAsAlone(heads + "steps: 3 batch: 5 images_per_pass: 1");
    ExpectSameAsAlone(heads + "steps: 4 batch: 2", device.get());
  }
}

TEST_F(Ranks, DISABLED_TrainOnNoObjectAtAll) {
  for (roidb::Image& image : *small_.data.train.mutable_images())
    image.clear_objects();
  ExpectSameAsAlone("steps: 3 batch: 2");
}

TEST_F(Ranks, DISABLED_StopTogetherAndResumeFromTheLeader) {
  for (const std::string method : {"end_to_end {}", "alternating {}"}) {
    const std::string settings = "steps: 18 batch: 2 " + method;
    const fs::path alone = Folder("alone");
    const fs::path out = Folder("together");
    EXPECT_OK(small_.Run(settings, {.out = alone}));
    // One process starts, and the last of the group alone is asked to stop.
    EXPECT_ERROR(small_.RunUntil(2, settings, {.out = out}), "stopped");
    const bool last = group_->rank() + 1 == group_->size();
    for (const int step : {5, 5}) {
      EXPECT_ERROR(small_.RunUntil(last ? step : 100, settings,
                                   {.out = out, .group = group_}),
                   "stopped after step");
    }
    EXPECT_OK(small_.Run(settings, {.out = out, .group = group_}));
    if (group_->leads()) {
      EXPECT_LT(WorstError(out / kFinal, alone / kFinal), 1e-4) << method;
    }
  }
}

TEST_F(Ranks, DISABLED_FailTogether) {
  EXPECT_ERROR(small_.Run(absl::StrCat("steps: 2 seed: ", group_->rank()),
                          {.out = Folder("differ"), .group = group_}),
               "differ in their settings");
  const auto diverged = small_.Run(
      "steps: 50 batch: 2 solver { learning_rate: 1e6 max_gradient_norm: 0 }",
      {.out = Folder("diverge"), .group = group_});
  EXPECT_ERROR(diverged, "diverged at step");
  // It names the images of both.
  EXPECT_ERROR(diverged, ".png, ");
}

class Launch : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Processes, Launch, testing::Values(2, 3));

TEST_P(Launch, PassesTheTestsOfRanks) {
  const std::string command = absl::StrFormat(
      "env -u XML_OUTPUT_FILE -u TEST_PREMATURE_EXIT_FILE -u "
      "TESTBRIDGE_TEST_ONLY "
      "MPIEXEC_TIMEOUT=140 trainer/mpiexec -n %d '%s' --gtest_brief "
      "--gtest_also_run_disabled_tests --gtest_filter='Ranks.*' </dev/null",
      GetParam(), fs::read_symlink("/proc/self/exe").string());
  // NOLINTNEXTLINE(bugprone-command-processor): the command is this test's own.
  EXPECT_EQ(std::system(command.c_str()), 0);
}

}  // namespace

}  // namespace frcnn
