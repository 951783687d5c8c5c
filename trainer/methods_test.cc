// The four ways to train, each on a narrow model of the original design.

#include <filesystem>
#include <sstream>
#include <string>

#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/coco_results.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/model_file.h"
#include "frcnn/tensor/testing.h"
#include "frcnn/trainer/evaluate.h"
#include "frcnn/trainer/train_job.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNarrow = R"pb(
  init: "none"
  batch: 4
  solver {
    adamw {}
    learning_rate: 0.001
    warmup_fraction: 0.05
    max_gradient_norm: 5
  }
  validation { every: 100000 }
  model {
    preprocess { short_side: 96 }
    resnet { depth: 18 width: 16 last_stage: 4 }
  }
)pb";
constexpr std::string_view kNarrowRpn = R"pb(
  model {
    rpn {
      anchors {
        levels { sizes: [ 24, 32, 48 ] }
        aspect_ratios: 1
      }
      targets { allowed_border: 16 }
      proposals { min_side: 4 train_post_nms: 50 test_post_nms: 20 }
    }
  }
)pb";
constexpr std::string_view kNarrowHead = R"pb(
  model {
    roi_sampling { samples: 16 }
    box_head {
      roi_pool { size: 4 }
      mlp { width: 128 dropout: 0.1 pretrained: false }
    }
  }
)pb";

class Methods : public testing::Test {
 protected:
  Methods() { SetThreadCount(1); }

  TrainJob Job(const std::string& preset, const std::string& folder,
               const std::string& settings) const {
    TrainJob job = {
        .data = {.shapes = {.train_images = 800, .val_images = 40, .size = 96}},
        .preset = preset,
        .out = home_ / folder};
    EXPECT_OK(OverrideWithText(kNarrow, job.overrides));
    EXPECT_OK(OverrideWithText(preset.starts_with("fast_") ? "" : kNarrowRpn,
                               job.overrides));
    EXPECT_OK(OverrideWithText(preset.starts_with("rpn_") ? "" : kNarrowHead,
                               job.overrides));
    EXPECT_OK(OverrideWithText(settings, job.overrides));
    return job;
  }

  absl::Status Run(const TrainJob& job) {
    ProgressLine progress(log_, /*terminal=*/false);
    return RunTrainJob(job, progress);
  }

  // The first figure called `name` in the run's eval.json.
  static double Figure(const TrainJob& job, const std::string& name) {
    const std::string json = ReadFile(job.out / "eval.json").value();
    return std::stod(
        json.substr(json.find(':', json.find('"' + name + '"')) + 1));
  }

  const fs::path home_ = FreshDirectory();
  std::ostringstream log_;
};

TEST_F(Methods, EndToEndLearns) {
  const TrainJob job = Job("faster_rcnn_vgg16", "run", "steps: 1400");
  ASSERT_OK(Run(job));
  EXPECT_GT(Figure(job, "AP50"), 0.8) << log_.str();
}

TEST_F(Methods, AnRpnLearnsAloneAndFastRcnnLearnsOnItsProposals) {
  const TrainJob rpn =
      Job("rpn_vgg16", "rpn",
          "steps: 800 model { rpn { proposals { test_post_nms: 10 } } }");
  ASSERT_OK(Run(rpn));
  EXPECT_GT(Figure(rpn, "recall50"), 0.9) << log_.str();
  EXPECT_GT(Figure(rpn, "recall70"), 0.5) << log_.str();

  TrainJob fast = Job("fast_rcnn_vgg16", "fast", "steps: 1400");
  EXPECT_ERROR(Run(fast), "needs --proposals");
  fast.proposals = home_ / "train.json";
  fast.val_proposals = home_ / "val.json";
  const Model proposer = LoadModel(rpn.out / "model_final.safetensors").value();
  const TrainingData data = LoadForTraining(rpn.data).value();
  ASSERT_OK(WriteCocoResults(fast.proposals, data.train,
                             DetectAll(proposer, data.train).value()));
  ASSERT_OK(WriteCocoResults(fast.val_proposals, data.val,
                             DetectAll(proposer, data.val).value()));
  ASSERT_OK(Run(fast));
  EXPECT_GT(Figure(fast, "AP50"), 0.8) << log_.str();
  const Model detector =
      LoadModel(fast.out / "model_final.safetensors").value();
  EXPECT_FALSE(detector.config().has_rpn());
  EXPECT_LT(detector.config().box_head().class_statistics().deviations(4), 0.5);
}

TEST_F(Methods, AlternatingLearnsWithOneSharedBody) {
  const TrainJob job = Job("faster_rcnn_vgg16_alternating", "run",
                           "steps: 4000 alternating { proposals: 20 rpn_batch: "
                           "4 rpn_fraction: 0.35 }");
  ASSERT_OK(Run(job));
  EXPECT_GT(Figure(job, "AP50"), 0.8) << log_.str();

  const auto same = [&](const std::string& stage, const std::string& name) {
    const auto read = [&](const fs::path& folder) {
      return ReadSafetensors(folder / "model_final.safetensors")
          .value()
          .tensors.at(name);
    };
    return RelativeError(read(job.out / stage), read(job.out)) == 0;
  };
  const std::string body = "backbone.body.layer3.1.conv2.weight";
  EXPECT_FALSE(same("stage-1-rpn", body));
  for (const char* stage :
       {"stage-2-fast_rcnn", "stage-3-rpn", "stage-4-fast_rcnn"})
    EXPECT_TRUE(same(stage, body)) << stage;
  EXPECT_TRUE(same("stage-3-rpn", "rpn.head.cls_logits.weight"));
  EXPECT_TRUE(same("stage-4-fast_rcnn", "roi_heads.box_head.fc6.weight"));
  EXPECT_FALSE(same("stage-2-fast_rcnn", "roi_heads.box_head.fc6.weight"));
}

}  // namespace
}  // namespace frcnn
