#include "frcnn/models/detector/detector.h"

#include <malloc.h>

#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/image.h"
#include "frcnn/data/shapes.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/fit_to_data.h"
#include "frcnn/models/model_file.h"
#include "frcnn/models/presets.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/tensor/allocator.h"
#include "gmock/gmock.h"

namespace frcnn {
namespace {

using testing::HasSubstr;

// Every value, exactly.
std::string Text(const std::vector<Detection>& found) {
  std::string text;
  for (const Detection& d : found) {
    absl::StrAppendFormat(&text, "%d %s %a %a %a %a %a %d %d %d ",
                          d.class_index, d.name, d.score, d.box.x1, d.box.y1,
                          d.box.x2, d.box.y2, d.mask.left, d.mask.top,
                          d.mask.width);
    for (const uint8_t pixel : d.mask.pixels) text += pixel ? '#' : '.';
    for (const auto& [x, y, score] : d.keypoints)
      absl::StrAppendFormat(&text, " %a %a %a", x, y, score);
  }
  return text;
}

ImageView View(const Pixels& pixels) {
  return {pixels.rgb.data(), pixels.width, pixels.height};
}

// An untrained model with every head, and images of several sizes.
class DetectorTest : public testing::Test {
 protected:
  void SetUp() override {
    data_ = GenerateShapes(
                {.val_images = 6, .size = 96, .masks = true, .keypoints = true},
                ShapesSplit::kVal)
                .value();
    for (const roidb::Image& image : data_.images())
      images_.push_back(ReadImage(image).value());
  }

  std::string Save(const std::string& preset, bool box_head = true) {
    ModelConfig config = ModelPreset(preset).value();
    config.mutable_preprocess()->set_short_side(64);
    config.mutable_preprocess()->set_max_long_side(160);
    config.mutable_box_head()->mutable_detections()->set_max_detections(4);
    FitToData(data_, /*vary_scale=*/false, config);
    if (!box_head) config.mutable_no_box_head();
    Model model = BuildModel(config).value();
    model.parameters().Initialize(1);
    std::string path = FreshDirectory() / "model.safetensors";
    EXPECT_OK(SaveModel(path, model));
    return path;
  }

  static Detector Open(const std::string& path, float min_score = 0.01f) {
    return *Detector::Load(path, {.min_score = min_score,
                                  .device = DetectorOptions::Device::kCpu,
                                  .threads = 1});
  }

  roidb::Roidb data_;
  std::vector<Pixels> images_;
};

TEST_F(DetectorTest, GivesWhatEvaluationScores) {
  const std::string path = Save("mask_keypoint_rcnn_tiny");
  const Detector detector = Open(path);
  EXPECT_THAT(detector.keypoint_names(0),
              testing::ElementsAreArray(data_.categories(0).keypoint_names()));
  const Model model = LoadModel(path).value();
  const Loader loader =
      Loader::ForEvaluation(data_, model.config().preprocess()).value();
  int64_t mask_pixels = 0;
  for (int n = 0; n < data_.images_size(); ++n) {
    const std::vector<roidb::Object> expected =
        model.Detect(loader.Load(n).value()).value()[0];
    const std::vector<Detection> found = *detector.Detect(View(images_[n]));
    ASSERT_EQ(found.size(), 4);
    for (size_t i = 0; i < found.size(); ++i) {
      const Detection& actual = found[i];
      const roidb::Object& object = expected.at(i);
      EXPECT_EQ(actual.name, data_.categories(object.label() - 1).name());
      EXPECT_EQ(actual.name, detector.classes()[actual.class_index]);
      EXPECT_FLOAT_EQ(actual.score, object.score());
      EXPECT_FLOAT_EQ(actual.box.x2, object.box().x2());
      EXPECT_FLOAT_EQ(actual.box.y1, object.box().y1());
      ASSERT_EQ(actual.keypoints.size(), 3);
      EXPECT_EQ(actual.keypoints[2].y, object.keypoints(7));

      std::vector<uint8_t> by_column;
      uint8_t value = 0;
      for (const uint32_t run : object.mask().runs().counts()) {
        by_column.insert(by_column.end(), run, value);
        value ^= 1;
      }
      std::vector<uint8_t> pasted(by_column.size());
      const Detection::Mask& mask = actual.mask;
      for (int p = 0; p < std::ssize(mask.pixels); ++p) {
        pasted.at((mask.left + p % mask.width) * images_[n].height + mask.top +
                  p / mask.width) = mask.pixels[p];
        mask_pixels += mask.pixels[p];
      }
      EXPECT_EQ(pasted, by_column);
    }
  }
  EXPECT_GT(mask_pixels, 0);
}

TEST_F(DetectorTest, AThresholdOnlyLeavesOutTheLessCertain) {
  const std::string path = Save("mask_rcnn_tiny");
  std::vector<Detection> all = *Open(path).Detect(View(images_[0]));
  const float threshold = (all[1].score + all[2].score) / 2;
  all.resize(2);
  EXPECT_EQ(Text(*Open(path, threshold).Detect(View(images_[0]))), Text(all));
}

TEST_F(DetectorTest, ReadsEveryFormatWithAnyStride) {
  const Detector detector = Open(Save("faster_rcnn_tiny"));
  const std::pair<PixelFormat, std::vector<int>> formats[] = {
      {PixelFormat::kRgb, {0, 1, 2}},
      {PixelFormat::kBgr, {2, 1, 0}},
      {PixelFormat::kRgba, {0, 1, 2, 0}},
      {PixelFormat::kBgra, {2, 1, 0, 1}},
      {PixelFormat::kGray, {1}}};
  for (const auto& [format, channels] : formats) {
    Pixels image = images_[0];
    std::vector<uint8_t> bytes;
    for (size_t p = 0; p < image.rgb.size(); p += 3) {
      for (const int c : channels) bytes.push_back(image.rgb[p + c]);
      if (format == PixelFormat::kGray)
        image.rgb[p] = image.rgb[p + 2] = image.rgb[p + 1];
      if ((p / 3 + 1) % image.width == 0) bytes.insert(bytes.end(), 5, 255);
    }
    EXPECT_EQ(Text(*detector.Detect({bytes.data(), image.width, image.height,
                                     format, bytes.size() / image.height})),
              Text(*detector.Detect(View(image))));
  }
}

TEST_F(DetectorTest, BatchesAndEightThreadsGiveTheSingleResults) {
  for (const char* preset : {"mask_keypoint_rcnn_tiny", "tube_rcnn_tiny"}) {
    const Detector detector = Open(Save(preset));
    std::vector<ImageView> views;
    std::vector<std::string> expected;
    expected.reserve(images_.size());
    for (const Pixels& image : images_)
      expected.push_back(
          Text(*detector.Detect(views.emplace_back(View(image)))));
    EXPECT_NE(expected[0], expected[1]);
    EXPECT_TRUE(detector.DetectBatch({})->empty());

    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const auto batch = *detector.DetectBatch(views);
        for (size_t n = 0; n < views.size(); ++n)
          EXPECT_EQ(Text(batch.at(n)), expected[n]);
      });
    }
  }
}

TEST_F(DetectorTest, MemoryStaysFlatOverAThousandSizes) {
  const Detector detector = Open(Save("mask_keypoint_rcnn_tiny"));
  const Pixels& image = images_[0];
  const auto used = [] {
    return HostAllocator().footprint() + mallinfo().uordblks;
  };
  size_t early = 0;
  for (int call = 0; call < 1000; ++call) {
    ASSERT_TRUE(detector.Detect({image.rgb.data(), 1 + call * 37 % 96,
                                 1 + call * 11 % 89, PixelFormat::kRgb,
                                 size_t{3} * image.width}));
    if (call == 200) early = used();
  }
  EXPECT_LT(used(), early + (256 << 10));
}

TEST_F(DetectorTest, ReturnsErrors) {
  const std::string path = Save("faster_rcnn_tiny");
  const int threads = ThreadCount();
  const Detector detector = Open(path);
  const uint8_t* pixels = images_[0].rgb.data();
  EXPECT_THAT(detector.Detect({}).error(), HasSubstr("no pixels"));
  EXPECT_THAT(detector.Detect({pixels, 9, 9, PixelFormat::kRgba, 30}).error(),
              HasSubstr("row_stride"));
  EXPECT_THAT(detector.Detect({pixels, 20000, 20000}).error(),
              HasSubstr("250 megapixels"));
  EXPECT_THAT(detector.DetectBatch({View(images_[0]), {}}).error(),
              HasSubstr("image 1"));
  EXPECT_EQ(ThreadCount(), threads);
  EXPECT_TRUE(detector.keypoint_names(7).empty());

  EXPECT_THAT(Detector::Load(path, {.min_score = 2}).error(),
              HasSubstr("min_score"));
  EXPECT_FALSE(Detector::Load(
      path, {.device = DetectorOptions::Device::kCuda, .gpu_index = 999}));
  EXPECT_THAT(Detector::Load(path + ".gone").error(), HasSubstr(".gone"));
  ASSERT_OK(WriteFile(path, "not a model"));
  EXPECT_THAT(Detector::Load(path).error(), HasSubstr("model.safetensors"));
  EXPECT_THAT(
      Detector::Load(Save("faster_rcnn_tiny", /*box_head=*/false)).error(),
      HasSubstr("no box head"));
}

}  // namespace

}  // namespace frcnn
