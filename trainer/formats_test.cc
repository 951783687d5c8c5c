// Files of each format version that has been written, which every later version
// must open and understand. They are never made again: a new version adds its
// own. Those of version 1 came from
//
//   train --data=shapes_video --preset=mask_keypoint_rcnn_tiny --steps=300
//         --config=trainer/testdata/version1/settings.txtpb

#include <filesystem>
#include <vector>

#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/image.h"
#include "frcnn/data/rle.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/model_file.h"
#include "frcnn/tensor/testing.h"
#include "frcnn/trainer/checkpoint.h"
#include "frcnn/trainer/evaluate.h"
#include "frcnn/trainer/run_folder.h"

namespace frcnn {
namespace {

constexpr char kModel[] = "trainer/testdata/version1/model.safetensors";
constexpr char kCheckpoint[] =
    "trainer/testdata/version1/checkpoint.safetensors";

// A red square on gray.
roidb::Roidb Picture() {
  Pixels pixels = {80, 64, std::vector<uint8_t>(size_t{80} * 64 * 3, 90)};
  for (size_t y = 20; y < 44; ++y) {
    for (int x = 30; x < 54; ++x) pixels.rgb[3 * (80 * y + x)] = 250;
  }
  roidb::Roidb roidb;
  for (const char* name : {"circle", "square", "triangle"})
    roidb.add_categories()->set_name(name);
  roidb::Image& image = *roidb.add_images();
  image.set_width(pixels.width);
  image.set_height(pixels.height);
  image.set_encoded(EncodeUncompressedPng(pixels).value());
  return roidb;
}

SolverConfig AdamW() {
  SolverConfig config;
  config.mutable_adamw();
  return config;
}

TEST(Version1, BothFilesDetectWhatTheyDid) {
  SetThreadCount(1);
  for (const char* path : {kModel, kCheckpoint}) {
    const roidb::Object best =
        DetectAll(LoadModel(path).value(), Picture()).value().at(0).at(0);
    EXPECT_EQ(best.label(), 3);
    EXPECT_NEAR(best.score(), 0.2535, 1e-3);
    EXPECT_NEAR(best.box().x1(), 28.68, 0.02);
    EXPECT_NEAR(best.box().y2(), 50.13, 0.02);
    EXPECT_NEAR(RunsArea(best.mask().runs()), 129, 5);
    ASSERT_EQ(best.keypoints_size(), 9);
    EXPECT_NEAR(best.keypoints(0), 34.79, 0.1);
    EXPECT_NEAR(best.keypoints(7), 41.81, 0.1);
  }
}

TEST(Version1, TheCheckpointRestoresTheSolver) {
  Model model = LoadModel(kModel).value();
  Solver solver(AdamW(), model.parameters());
  const RunProgress progress =
      ReadCheckpoint(kCheckpoint, model, solver).value();
  EXPECT_EQ(progress.step, 300);
  EXPECT_EQ(progress.validated, 300);
  EXPECT_GE(progress.best_score, 0);
  const TensorMap restored = solver.Save().value();
  const TensorFile file = ReadSafetensors(kCheckpoint).value();
  for (const auto& [name, tensor] : file.tensors) {
    if (!name.starts_with("solver.")) continue;
    EXPECT_EQ(RelativeError(restored.at(name), tensor), 0) << name;
  }
}

TEST(Version1, ARunGoesOnThoughItDidNotRecordItsInitialization) {
  const std::filesystem::path folder = FreshDirectory();
  std::filesystem::copy(kCheckpoint, folder / "checkpoint-300.safetensors");
  TrainConfig config;
  config.mutable_data();
  BoxHeadConfig& head = *config.mutable_model()->mutable_box_head();
  const auto store = [&] {
    ASSERT_OK(WriteFile(folder / "config.txtpb", ToText(config)));
  };
  store();
  head.set_initialization(BoxHeadConfig::TORCHVISION);
  EXPECT_EQ(RunFolder::Inspect(folder, config).value(),
            RunFolder::State::kStarted);
  store();
  head.set_initialization(BoxHeadConfig::PAPER);
  EXPECT_ERROR(RunFolder::Inspect(folder, config), "initialization");
}

TEST(LaterVersions, AreRefusedByName) {
  const std::filesystem::path path = FreshDirectory() / "later.safetensors";
  Model model = LoadModel(kModel).value();
  Solver solver(AdamW(), model.parameters());
  for (const char* key : {"checkpoint_version", "format_version"}) {
    TensorFile file = ReadSafetensors(kCheckpoint).value();
    file.metadata.at(key) = "1000";
    file.metadata.at("crc32c") = CheckpointChecksum(file);
    ASSERT_OK(WriteSafetensors(path, file));
    const absl::Status status = ReadCheckpoint(path, model, solver).status();
    EXPECT_TRUE(absl::IsUnimplemented(status)) << status;
    EXPECT_ERROR(status, "needs a newer frcnn");
  }
  EXPECT_ERROR(LoadModel(path), "needs a newer frcnn");
}

}  // namespace

}  // namespace frcnn
