#include "frcnn/trainer/training.h"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/model_file.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/tensor/allocator.h"
#include "frcnn/tensor/testing.h"
#include "frcnn/trainer/accumulate.h"
#include "frcnn/trainer/metrics_file.h"
#include "frcnn/trainer/run_folder.h"
#include "frcnn/trainer/solver.h"
#include "frcnn/trainer/testing/small_run.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

class Training : public testing::Test, public SmallRun {
 protected:
  using SmallRun::Run;

  Training() { SetThreadCount(1); }

  // Whether two runs have equal files of these names.
  static void ExpectSame(const fs::path& a, const fs::path& b,
                         const std::vector<std::string>& names) {
    for (const std::string& name : names)
      EXPECT_TRUE(ReadFile(a / name).value() == ReadFile(b / name).value())
          << name;
  }

  static int Lines(const fs::path& out) {
    return std::ranges::count(ReadFile(out / "metrics.jsonl").value(), '\n');
  }

  // Runs to the end, and returns the notes.
  std::string Resume(const std::string& settings, const fs::path& out) const {
    std::string notes;
    EXPECT_OK(Run(settings, {.out = out, .on_note = [&](std::string_view note) {
                               notes += note;
                             }}));
    return notes;
  }

  const fs::path out_ = FreshDirectory() / "run";
};

TEST_F(Training, LearnsShapesFromScratch) {
  data = LoadForTraining(
             {.shapes = {.train_images = 400, .val_images = 40, .size = 96}})
             .value();
  EXPECT_GT(Run("steps: 900", {.out = out_})
                .value()
                .value_or(Evaluation())
                .headline.at(1)
                .second,
            0.8);
}

TEST_F(Training, ResumesToTheSameBitsPastADamagedCheckpoint) {
  for (const std::string solver : {"adamw {}", "sgd {}"}) {
    const std::string settings =
        "steps: 9 batch: 3 images_per_pass: 2 validation { every: 4 } solver "
        "{ " +
        solver + " }";
    const fs::path whole = FreshDirectory("whole");
    const fs::path broken = FreshDirectory("broken");
    ASSERT_OK(Run(settings, {.out = whole}));
    EXPECT_ERROR(RunUntil(5, settings, {.out = broken, .checkpoint_every = 1}),
                 "stopped after step 5");
    EXPECT_FALSE(fs::exists(broken / "checkpoint-2.safetensors"));
    fs::resize_file(broken / "checkpoint-5.safetensors", 100000);
    // The lowest bit of a number, which still reads as a good one.
    std::string bytes = ReadFile(broken / "checkpoint-4.safetensors").value();
    bytes[bytes.size() - 4000] ^= 1;
    ASSERT_OK(WriteFile(broken / "checkpoint-4.safetensors", bytes));
    const std::string notes = Resume(settings, broken);
    for (const char* text :
         {"checkpoint-5", "damaged", "Resuming after step 3"})
      EXPECT_NE(notes.find(text), std::string::npos) << notes;
    ExpectSame(whole, broken,
               {"model_final.safetensors", "model_best.safetensors",
                "checkpoint-9.safetensors", "eval.json"});
    EXPECT_EQ(Lines(broken), 9);
  }
}

TEST_F(Training, AlternatingResumesAfterEveryStepToTheSameBits) {
  base = kComparable;
  const std::string settings = "steps: 18 alternating { proposals: 30 }";
  const fs::path whole = FreshDirectory("whole");
  ASSERT_OK(Run(settings, {.out = whole}));
  int stops = 0;
  while (stops < 20 && absl::IsCancelled(RunUntil(1, settings, {.out = out_})))
    ++stops;
  // A stage's last step goes straight on to the next stage.
  EXPECT_EQ(stops, 18 - 4);
  ExpectSame(whole, out_, {"model_final.safetensors"});
  EXPECT_EQ(Lines(out_), 18);
  EXPECT_TRUE(fs::exists(out_ / "report.html"));

  fs::remove(out_ / "model_final.safetensors");
  fs::remove(out_ / "model_best.safetensors");
  EXPECT_ERROR(Run(settings + " seed: 1", {.out = out_}), "other settings");
}

TEST_F(Training, AStopCutsValidationShortAndTheResumeMakesUpForIt) {
  const std::string settings = "steps: 4 validation { every: 2 }";
  const fs::path whole = FreshDirectory("whole");
  ASSERT_OK(Run(settings, {.out = whole}));
  std::atomic<bool> stop = false;
  const auto on_images = [&](std::string_view, int64_t, int64_t) {
    stop = true;
  };
  EXPECT_ERROR(
      Run(settings, {.out = out_, .stop = &stop, .on_images = on_images}),
      "stopped after step 2");
  EXPECT_FALSE(fs::exists(out_ / "model_best.safetensors"));
  Resume(settings, out_);
  ExpectSame(whole, out_,
             {"model_best.safetensors", "checkpoint-4.safetensors"});
  std::vector<int64_t> validated;
  ASSERT_OK(MetricsFile::Open(out_ / "metrics.jsonl", 4,
                              [&](int64_t step, const Figures& figures) {
                                if (figures.back().first == "val_AP50")
                                  validated.push_back(step);
                              }));
  EXPECT_EQ(validated, (std::vector<int64_t>{2, 4}));
}

// A limit on the size of files fails a write halfway, as a full disk does.
TEST_F(Training, AFullDiskLosesOnlyTheStepsSinceTheLastCheckpoint) {
  const fs::path whole = FreshDirectory("whole");
  ASSERT_OK(Run("steps: 6", {.out = whole}));
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit original = {};
  getrlimit(RLIMIT_FSIZE, &original);
  // Room for half a checkpoint, and for less than another line of metrics.
  for (const rlim_t bytes : {5'000'000, 700}) {
    const fs::path out = FreshDirectory("full");
    const auto fill_disk = [&](const StepReport& report) {
      const rlimit limit = {bytes, original.rlim_max};
      if (report.step == 3) setrlimit(RLIMIT_FSIZE, &limit);
    };
    const auto result = Run(
        "steps: 6", {.out = out, .checkpoint_every = 2, .on_step = fill_disk});
    setrlimit(RLIMIT_FSIZE, &original);
    EXPECT_ERROR(result, "cannot write");
    EXPECT_EQ(Resume("steps: 6", out), "Resuming after step 2.");
    ExpectSame(whole, out, {"model_final.safetensors"});
    EXPECT_EQ(Lines(out), 6);
  }
}

TEST_F(Training, LearnsBackgroundFromImagesWithNoObject) {
  const TrainConfig config = Configure("steps: 20 batch: 2");
  for (roidb::Image& image : *data.train.mutable_images())
    image.clear_objects();
  std::vector<StepReport> steps;
  Model model = BuildModel(config.model()).value();
  ASSERT_OK(Train(
      config, data,
      {.out = out_, .on_step = [&](auto& report) { steps.push_back(report); }},
      model));
  for (size_t i = 0; i < steps[0].terms.size(); ++i) {
    const auto& [name, first] = steps[0].terms[i];
    if (name == "rpn_box" || name == "box_regression") {
      EXPECT_EQ(first, 0) << name;
    } else {
      EXPECT_LT(steps.back().terms[i].second, first / 2) << name;
    }
  }
}

TEST_F(Training, ScoresSayHowManyImagesTheyLeftOut) {
  data.val_images_left_out = 7;
  for (const char* settings : {"steps: 1", "steps: 4 alternating {}"}) {
    const fs::path out = FreshDirectory();
    ASSERT_OK(Run(settings, {.out = out}));
    EXPECT_NE(
        ReadFile(out / "eval.json").value().find(R"("images_left_out": 7)"),
        std::string::npos);
  }
}

TEST_F(Training, CountsAFalsePositiveOnAnImageWithNoObject) {
  data.val.mutable_images()->DeleteSubrange(2, 1);
  data.val.mutable_images(0)->mutable_objects()->DeleteSubrange(
      1, data.val.images(0).objects_size() - 1);
  data.val.mutable_images(1)->clear_objects();
  Detections found(2, {data.val.images(0).objects(0)});
  found[0][0].set_score(0.5);
  found[1][0].set_score(0.9);
  EXPECT_DOUBLE_EQ(EvaluateDetections(data.val, found)->headline[0].second,
                   0.5);
}

TEST_F(Training, AccumulationGivesTheWholeBatchsGradient) {
  data.train.mutable_images(0)->clear_objects();
  // The images fill the first quota, and fall short of the second by different
  // amounts.
  for (const char* samples : {"32", "500"}) {
    const TrainConfig config =
        Configure(absl::StrCat("model { rpn { proposals { train_post_nms: 50 } "
                               "} roi_sampling { samples: ",
                               samples, " } }"));
    const Loader loader =
        Loader::ForTraining(data.train, config.model().preprocess(),
                            {.batch_size = 10})
            .value();
    Model whole = BuildModel(config.model()).value();
    Model split = BuildModel(config.model()).value();
    for (Model* model : {&whole, &split}) model->parameters().Initialize(0);
    Replicas alone = Replicas::Join(OneProcess(), split.parameters()).value();
    const auto expected = Accumulator(whole, alone, false)
                              .Run({{loader.Load(0).value()}})
                              .value();
    Accumulator accumulator(split, alone, true);
    // After a wrong guess of the samples, it counts them first.
    for (int time = 0; time < 2; ++time) {
      const auto actual = accumulator
                              .Run({{loader.Load(0, 0, 1).value(),
                                     loader.Load(0, 1, 9).value()}})
                              .value();
      for (size_t i = 0; i < expected.size(); ++i)
        EXPECT_LT(RelativeError(actual[i].value, expected[i].value), 1e-5);
      auto other = split.parameters().begin();
      for (Parameter& parameter : whole.parameters()) {
        EXPECT_LT(RelativeError(other++->gradient.Accumulator(),
                                parameter.gradient.Accumulator()),
                  1e-4)
            << parameter.spec.name;
      }
    }
  }
}

TEST_F(Training, SettlesIntoAFixedFootprint) {
  size_t early = 0;
  ASSERT_OK(Run("steps: 120 validation { enabled: false }",
                {.out = out_, .on_step = [&](const StepReport& report) {
                   if (report.step == 40) early = HostAllocator().footprint();
                   if (report.step == 120) {
                     EXPECT_LE(HostAllocator().footprint(), 1.2 * early);
                   }
                 }}));
}

TEST_F(Training, StopsBeforeADivergingUpdate) {
  const auto result =
      Run("steps: 50 solver { sgd {} learning_rate: 1e6 max_gradient_norm: 0 }",
          {.out = out_, .checkpoint_every = 1});
  for (const char* text :
       {"diverged at step", "is not finite", "learning rate", ".png"})
    EXPECT_ERROR(result, text);
  // The newest checkpoint is of the step before, and loads, so it is finite.
  const int step = Lines(out_);
  EXPECT_ERROR(result, absl::StrCat("at step ", step + 1, ":"));
  EXPECT_OK(
      LoadModel(out_ / absl::StrCat("checkpoint-", step, ".safetensors")));
  EXPECT_NE(ReadFile(out_ / "report.html").value().find("diverged at step"),
            std::string::npos);
  EXPECT_FALSE(fs::exists(out_ / RunFolder::kFinalModel));
}

TEST_F(Training, SaysWhenNoAnchorFitsTheImages) {
  std::string notes;
  ASSERT_OK(Run(
      "steps: 10 model { rpn { anchors { aspect_ratios: 100 } targets { "
      "allowed_border: 0 } } }",
      {.out = out_, .on_note = [&](std::string_view note) { notes += note; }}));
  EXPECT_NE(notes.find("No anchor lies inside"), std::string::npos);
}

TEST_F(Training, RefusesBadSettingsBeforeWritingAnything) {
  EXPECT_ERROR(Run("steps: 0", {.out = out_}), "steps");
  EXPECT_ERROR(Run("solver { learning_rate: -1 }", {.out = out_}),
               "learning rate");
  EXPECT_ERROR(Run("solver { step_decay { at: 5000 } }", {.out = out_}),
               "fractions");
  EXPECT_ERROR(Run("model { roi_sampling { samples: 0 } }", {.out = out_}),
               "sample");
  EXPECT_ERROR(
      Run("model { rpn { proposals { test_post_nms: -1 } } }", {.out = out_}),
      "");
  EXPECT_FALSE(fs::exists(out_));
}

TEST_F(Training, KeepsAFolderForOneRun) {
  EXPECT_ERROR(RunUntil(1, "steps: 3", {.out = out_}), "stopped");
  const std::string settings = ReadFile(out_ / "config.txtpb").value();
  EXPECT_ERROR(Run("steps: 4", {.out = out_}), "steps: 3 -> 4");
  {
    const auto held = RunFolder::Open(out_, Configure("steps: 3")).value();
    EXPECT_ERROR(Run("steps: 3", {.out = out_}), "another process");
  }
  data.train.mutable_images(0)->clear_objects();
  EXPECT_ERROR(Run("steps: 3", {.out = out_}), "other data");
  EXPECT_EQ(ReadFile(out_ / "config.txtpb").value(), settings);

  const fs::path foreign = FreshDirectory("foreign");
  ASSERT_OK(WriteFile(foreign / "config.txtpb", "steps: 3"));
  EXPECT_ERROR(Run("steps: 3", {.out = foreign}), "would overwrite");
}

TEST_F(Training, ResolvedSettingsResolveToThemselves) {
  for (const char* name : {"faster_rcnn_lite", "faster_rcnn_r50_fpn"}) {
    preset = name;
    const std::string text =
        ToText(Configure("model { preprocess { short_side: 600 } }"));
    EXPECT_EQ(ToText(Configure(text)), text);
  }
  const TrainConfig config = Configure("batch: 16");
  EXPECT_EQ(config.solver().learning_rate(), 0.02);
  EXPECT_EQ(config.model().preprocess().max_long_side(), 1333);
  EXPECT_EQ(config.init(), "timm/resnet50.a1_in1k");
  preset = "faster_rcnn_lite";
  EXPECT_EQ(Configure("init: 'none'").model().resnet().frozen_stages(), 0);
}

TEST(Solver, GivesBiasesTheirOwnRateAndNoDecay) {
  Parameters parameters;
  Parameter* weight =
      parameters.Declare({.name = "layer.weight", .shape = {1}});
  Parameter* bias = parameters.Declare({.name = "layer.bias", .shape = {1}});
  parameters.Initialize(0);
  SolverConfig config;
  ASSERT_OK(ParseText(
      "sgd { weight_decay: 1 } bias_rate_factor: 2 decay_biases: false",
      config));
  for (Parameter& parameter : parameters) {
    parameter.value = Tensor::Full<float>({1}, 1);
    ASSERT_OK(parameter.gradient.Add(Tensor::Full<float>({1}, 3)));
  }
  ASSERT_OK(Solver(config, parameters)
                .Update(Tensor::Full({}, 1.f), Tensor::Full({}, 0.5f), {}));
  EXPECT_EQ(*weight->value.data<float>(), -1);
  EXPECT_EQ(*bias->value.data<float>(), -2);
}

TEST(LearningRate, WarmsUpAndDecays) {
  SolverConfig config;
  ASSERT_OK(
      ParseText("learning_rate: 2 warmup_factor: 0.25 max_warmup_steps: 50 "
                "step_decay { at: [0.5, 0.8] }",
                config));
  EXPECT_DOUBLE_EQ(LearningRate(config, 0, 100), 0.5);
  EXPECT_DOUBLE_EQ(LearningRate(config, 5, 100), 1.25);
  EXPECT_DOUBLE_EQ(LearningRate(config, 25, 10000), 1.25);
  EXPECT_DOUBLE_EQ(LearningRate(config, 49, 100), 2);
  EXPECT_DOUBLE_EQ(LearningRate(config, 50, 100), 0.2);
  EXPECT_DOUBLE_EQ(LearningRate(config, 99, 100), 0.02);
  config.mutable_cosine_decay()->set_final_factor(0.5);
  EXPECT_DOUBLE_EQ(LearningRate(config, 50, 100), 1.5);
}

}  // namespace
}  // namespace frcnn
