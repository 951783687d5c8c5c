#include "frcnn/trainer/training.h"

#include <algorithm>
#include <filesystem>
#include <string>

#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/tensor/allocator.h"
#include "frcnn/tensor/testing.h"
#include "frcnn/trainer/accumulate.h"
#include "frcnn/trainer/recipe.h"
#include "frcnn/trainer/run_folder.h"
#include "frcnn/trainer/solver.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

class Training : public testing::Test {
 protected:
  // Tests run side by side, where a second thread would mostly wait.
  Training() { SetThreadCount(1); }

  TrainConfig Configure(const std::string& overrides,
                        const std::string& preset = "faster_rcnn_tiny") const {
    Recipe recipe = {.preset = preset};
    EXPECT_OK(ParseText(overrides, recipe.overrides));
    return ResolveConfig(recipe, data_).value();
  }

  absl::StatusOr<std::optional<Evaluation>> Run(
      const std::string& overrides, const RunOptions& options) const {
    const TrainConfig config = Configure(overrides);
    Model model = BuildModel(config.model()).value();
    return Train(config, data_, options, model);
  }

  // Stops the run after `step`.
  absl::Status RunUntil(int64_t step, const std::string& overrides,
                        RunOptions options) const {
    std::atomic<bool> stop = false;
    options.stop = &stop;
    options.on_step = [&](const StepReport& report) {
      stop = report.step == step;
    };
    return Run(overrides, options).status();
  }

  TrainingData data_ =
      LoadForTraining(
          {.shapes = {.train_images = 10, .val_images = 3, .size = 96}})
          .value();
  const fs::path out_ = FreshDirectory() / "run";
};

TEST_F(Training, LearnsShapesFromScratch) {
  data_ = LoadForTraining(
              {.shapes = {.train_images = 400, .val_images = 40, .size = 96}})
              .value();
  EXPECT_GT(Run("steps: 500", {.out = out_})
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
    std::string notes;
    ASSERT_OK(Run(settings,
                  {.out = broken,
                   .on_note = [&](std::string_view note) { notes += note; }}));
    EXPECT_NE(notes.find("Resuming after step 4"), std::string::npos) << notes;
    for (const char* name :
         {"model_final.safetensors", "model_best.safetensors",
          "checkpoint-9.safetensors", "eval.json"}) {
      EXPECT_TRUE(ReadFile(whole / name).value() ==
                  ReadFile(broken / name).value())
          << name;
    }
    EXPECT_EQ(
        std::ranges::count(ReadFile(broken / "metrics.jsonl").value(), '\n'),
        9);
  }
}

TEST_F(Training, AccumulationGivesTheWholeBatchsGradient) {
  data_.train.mutable_images(0)->clear_objects();
  // The images fill the first quota, and fall short of the second by different
  // amounts.
  for (const char* samples : {"32", "500"}) {
    const TrainConfig config =
        Configure(absl::StrCat("model { rpn { proposals { train_post_nms: 50 } "
                               "} roi_sampling { samples: ",
                               samples, " } }"));
    const Loader loader =
        Loader::ForTraining(data_.train, config.model().preprocess(),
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
  EXPECT_TRUE(fs::exists(out_ / "checkpoint-1.safetensors"));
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
  data_.train.mutable_images(0)->clear_objects();
  EXPECT_ERROR(Run("steps: 3", {.out = out_}), "other data");
  EXPECT_EQ(ReadFile(out_ / "config.txtpb").value(), settings);

  const fs::path foreign = FreshDirectory("foreign");
  ASSERT_OK(WriteFile(foreign / "config.txtpb", "steps: 3"));
  EXPECT_ERROR(Run("steps: 3", {.out = foreign}), "would overwrite");
}

TEST_F(Training, ResolvedSettingsResolveToThemselves) {
  for (const char* preset : {"faster_rcnn_lite", "faster_rcnn_r50_fpn"}) {
    const std::string text =
        ToText(Configure("model { preprocess { short_side: 600 } }", preset));
    EXPECT_EQ(ToText(Configure(text, preset)), text);
  }
  const TrainConfig config = Configure("batch: 16", "faster_rcnn_r50_fpn");
  EXPECT_EQ(config.solver().learning_rate(), 0.02);
  EXPECT_EQ(config.model().preprocess().max_long_side(), 1333);
  EXPECT_EQ(config.init(), "timm/resnet50.a1_in1k");
  EXPECT_EQ(Configure("init: 'none'", "faster_rcnn_lite")
                .model()
                .resnet()
                .frozen_stages(),
            0);
}

TEST(Solver, GivesBiasesTheirOwnRate) {
  Parameters parameters;
  Parameter* weight =
      parameters.Declare({.name = "layer.weight", .shape = {1}});
  Parameter* bias = parameters.Declare({.name = "layer.bias", .shape = {1}});
  parameters.Initialize(0);
  SolverConfig config;
  ASSERT_OK(ParseText("sgd {} bias_rate_factor: 2", config));
  for (Parameter& parameter : parameters)
    ASSERT_OK(parameter.gradient.Add(Tensor::Full<float>({1}, 3)));
  ASSERT_OK(Solver(config, parameters)
                .Update(Tensor::Full({}, 1.f), Tensor::Full({}, 0.5f), {}));
  EXPECT_EQ(*weight->value.data<float>(), -1.5);
  EXPECT_EQ(*bias->value.data<float>(), -3);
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
