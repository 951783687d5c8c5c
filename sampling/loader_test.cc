// Loader and Preprocessor.

#include "frcnn/sampling/loader.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/data/image.h"
#include "frcnn/data/records.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/sampling/prefetcher.h"
#include "frcnn/sampling/preprocessor.h"
#include "frcnn/tensor/testing.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

using Ints = std::vector<int32_t>;

PreprocessOptions Options(const std::string& text) {
  PreprocessOptions options;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &options));
  return options;
}

// Blue pictures, each with one red object whose box is also its proposal.
roidb::Roidb MakeRoidb(const std::vector<ImageSize>& sizes) {
  roidb::Roidb roidb;
  roidb.add_categories()->set_name("red");
  for (const auto& [width, height] : sizes) {
    Pixels pixels{width, height};
    for (int i = 0; i < width * height; ++i) {
      const bool inside =
          i % width >= 2 && i % width < 8 && i / width >= 4 && i / width < 9;
      pixels.rgb.push_back(inside ? 255 : 0);
      pixels.rgb.push_back(0);
      pixels.rgb.push_back(inside ? 0 : 255);
    }
    roidb::Image& image = *roidb.add_images();
    image.set_path(std::to_string(roidb.images_size() - 1) + ".png");
    image.set_encoded(EncodeImage(pixels, ".png").value());
    image.set_width(width);
    image.set_height(height);
    roidb::Object& object = *image.add_objects();
    object.set_label(1);
    *object.mutable_box() = MakeBox(2, 4, 8, 9);
    for (const float corner : {2, 4, 8, 9})
      image.mutable_proposals()->add_boxes(corner);
  }
  return roidb;
}

// The box around the pixels of `image`, [H, W, 3], that are red.
Box RedBox(const Tensor& image) {
  Box box{1e9f, 1e9f, 0, 0};
  for (int y = 0; y < image.dim(0); ++y) {
    const float* pixel = image[y].data<float>();
    for (int x = 0; x < image.dim(1); ++x, pixel += 3) {
      if (pixel[0] > pixel[2]) box = Hull(box, Shift({0, 0, 1, 1}, x, y));
    }
  }
  return box;
}

class LoaderTest : public testing::Test {
 protected:
  Loader Training(const std::string& options, int batch_size) const {
    return Loader::ForTraining(
               roidb_, Options(options),
               {.batch_size = batch_size, .seed = 3, .proposals = true})
        .value();
  }

  roidb::Roidb roidb_ =
      MakeRoidb({{20, 10}, {12, 30}, {33, 11}, {15, 16}, {24, 16}});
};

TEST_F(LoaderTest, LabelsFollowThePixels) {
  const Loader loader = Training("train_short_sides: [40, 57]", 2);
  std::set<bool> flips;
  for (int step = 0; step < 8; ++step) {
    const Minibatch batch = loader.Load(step).value();
    EXPECT_EQ(ToBoxes(batch.proposals.boxes), ToBoxes(batch.objects.boxes));
    for (int n = 0; n < 2; ++n) {
      const Box box = ToBoxes(batch.objects.boxes[n])[0];
      EXPECT_GT(Iou(RedBox(batch.images[n]), box), 0.85f);
      const ImageSource& source = batch.sources[n];
      EXPECT_NEAR(
          source.transform.Invert(MakeBox(box.x1, box.y1, box.x2, box.y2)).x1(),
          2, 1e-4);
      EXPECT_EQ(source.name, std::to_string(source.index) + ".png");
      EXPECT_EQ(
          batch.random_keys.data<uint64_t>()[n],
          RandomKey(3).Fork(Purpose::kMinibatch).Fork(step).Fork(n).value());
      flips.insert(source.transform.flip);
    }
  }
  EXPECT_EQ(flips.size(), 2);
}

TEST_F(LoaderTest, PartsEqualTheWholeBatch) {
  const Loader loader =
      Training("train_short_sides: [16, 50] group_by_aspect: false", 3);
  for (int step = 0; step < 4; ++step) {
    const Minibatch whole = loader.Load(step).value();
    for (int n = 0; n < 3; ++n) {
      const Minibatch part = loader.Load(step, n, 1).value();
      EXPECT_EQ(RelativeError(part.images[0], whole.images[n]), 0);
      EXPECT_EQ(ToBoxes(part.objects.boxes), ToBoxes(whole.objects.boxes[n]));
      EXPECT_EQ(part.image_sizes.ToVector<int32_t>(),
                whole.image_sizes[n].ToVector<int32_t>());
      EXPECT_EQ(part.random_keys.ToVector<uint64_t>(),
                whole.random_keys[n].ToVector<uint64_t>());
    }
  }
  EXPECT_ERROR(loader.Load(0, 2, 2), "a batch of 3");
}

TEST_F(LoaderTest, DrawsScalesForEachImageOrEachBatch) {
  for (const bool per_batch : {false, true}) {
    const Loader loader =
        Training(std::string("train_short_sides: [8, 32] flip_probability: 0 "
                             "scale_per_batch: ") +
                     (per_batch ? "true" : "false"),
                 4);
    std::set<std::set<bool>> kinds_of_batch;
    for (int step = 0; step < 12; ++step) {
      std::set<bool> large;
      const Minibatch batch = loader.Load(step).value();
      for (const ImageSource& source : batch.sources) {
        large.insert(std::min(source.transform.resized.width,
                              source.transform.resized.height) > 20);
        EXPECT_FALSE(source.transform.flip);
      }
      kinds_of_batch.insert(large);
    }
    EXPECT_EQ(kinds_of_batch.contains({false, true}), !per_batch);
    if (per_batch) {
      EXPECT_EQ(kinds_of_batch.size(), 2);
    }
  }
}

TEST_F(LoaderTest, GroupsByAspectUnlessToldNotTo) {
  roidb_ = MakeRoidb({{20, 10}, {10, 20}, {20, 10}, {10, 20}});
  for (const bool grouped : {false, true}) {
    const Loader loader = Training(
        grouped ? "short_side: 32" : "short_side: 32 group_by_aspect: false",
        2);
    bool mixed = false;
    for (int step = 0; step < 20; ++step)
      mixed |= loader.Load(step)->images.shape() == Shape{2, 64, 64, 3};
    EXPECT_EQ(mixed, !grouped);
  }
}

TEST_F(LoaderTest, EvaluationGoesInOrderAndEqualsRawPixels) {
  const PreprocessOptions options = Options(
      "short_side: 20 train_short_sides: 99 max_long_side: 45 pad_multiple: 8 "
      "flip_probability: 1");
  const Loader loader =
      Loader::ForEvaluation(roidb_, options, {.batch_size = 2}).value();
  EXPECT_EQ(loader.steps_per_epoch(), 3);
  const Minibatch first = loader.Load(0).value();
  EXPECT_EQ(first.images.shape(), (Shape{2, 48, 40, 3}));
  EXPECT_EQ(first.image_sizes.ToVector<int32_t>(), (Ints{20, 40, 45, 18}));
  EXPECT_EQ(ToBoxes(first.objects.boxes),
            (std::vector<Box>{{4, 8, 16, 18}, {3, 6, 12, 13.5f}}));
  EXPECT_FALSE(first.proposals.boxes.defined());

  const Minibatch last = loader.Load(2).value();
  const Pixels pixels = ReadImage(roidb_.images(4)).value();
  const Minibatch raw =
      Preprocessor::Create(options)->Prepare({ViewOf(pixels)}).value();
  EXPECT_EQ(RelativeError(raw.images, last.images), 0);
  EXPECT_ERROR(loader.Load(3), "no step 3");
}

TEST_F(LoaderTest, PacksIgnoredRegionsAndImagesWithNoObject) {
  roidb::Image& busy = *roidb_.mutable_images(0);
  const roidb::Object object = busy.objects(0);
  (*busy.add_objects() = object).set_crowd(true);
  (*busy.add_objects() = object).set_difficult(true);
  roidb_.mutable_images(1)->clear_objects();
  const Loader loader =
      Loader::ForEvaluation(roidb_, Options("short_side: 8"), {.batch_size = 2})
          .value();
  const Objects objects = loader.Load(0)->objects;
  EXPECT_EQ(objects.counts.ToVector<int32_t>(), (Ints{3, 0}));
  EXPECT_EQ(objects.labels.ToVector<int32_t>(), (Ints{1, 1, 1, -1, -1, -1}));
  EXPECT_EQ(objects.ignored.ToVector<uint8_t>(),
            (std::vector<uint8_t>{0, 1, 1, 0, 0, 0}));
  EXPECT_EQ(loader.Load(0, 1, 1)->objects.boxes.shape(), (Shape{1, 0, 4}));
}

TEST_F(LoaderTest, NamesWhatIsWrong) {
  EXPECT_ERROR(Loader::ForTraining(roidb::Roidb(), {}, {}), "no images");
  EXPECT_ERROR(Loader::ForTraining(roidb_, {}, {.batch_size = 0}),
               "batch size");
  roidb_.mutable_images(0)->set_encoded("not a picture");
  EXPECT_ERROR(Loader::ForEvaluation(roidb_, {})->Load(0), "0.png");
  for (roidb::Image& image : *roidb_.mutable_images()) image.clear_proposals();
  EXPECT_ERROR(Loader::ForTraining(roidb_, {}, {.proposals = true}),
               "no precomputed proposals");
  roidb_.mutable_images(2)->mutable_objects(0)->set_label(2);
  EXPECT_ERROR(Loader::ForTraining(roidb_, {}, {}),
               "2.png: an object has the label 2");
  roidb_.mutable_images(1)->clear_width();
  EXPECT_ERROR(Loader::ForTraining(roidb_, {}, {}),
               "1.png: the roidb does not give its size");
}

TEST(OriginalDefectTest, TheLastBatchOfAnEpochIsNotDropped) {
  // The original reshuffles when exactly one batch is left, too.
  for (const int images : {6, 7}) {
    const roidb::Roidb roidb =
        MakeRoidb(std::vector<ImageSize>(images, {10, 10}));
    const Loader loader =
        Loader::ForTraining(roidb, Options("short_side: 4"), {.batch_size = 2})
            .value();
    Ints visits(images);
    for (int step = 0; step < 3 * images; ++step) {
      const Minibatch batch = loader.Load(step).value();
      for (const ImageSource& source : batch.sources) ++visits[source.index];
    }
    EXPECT_EQ(visits, Ints(images, 6));
  }
}

TEST(OriginalDefectTest, GroupingTakesOddCountsAndHoldsWhenPrefetching) {
  std::vector<ImageSize> sizes(7, {20, 10});
  sizes.resize(13, {10, 20});
  const roidb::Roidb roidb = MakeRoidb(sizes);
  const Loader loader =
      Loader::ForTraining(roidb, Options("short_side: 4 pad_multiple: 1"),
                          {.batch_size = 3})
          .value();
  // Three epochs, in each of which one group runs out once.
  Prefetcher batches([&](int64_t step) { return loader.Load(step); }, 0, 13,
                     {.threads = 2});
  int mixed = 0;
  for (int step = 0; step < 13; ++step)
    mixed += batches.Next().value().images.shape() == Shape{3, 8, 8, 3};
  EXPECT_LE(mixed, 3);
}

TEST(PreprocessorTest, Normalises) {
  const Pixels pixel{1, 1, {255, 0, 51}};
  const auto error = [&](const std::string& options,
                         const std::vector<float>& expected) {
    const Minibatch batch =
        Preprocessor::Create(Options("short_side: 1 " + options))
            ->Prepare({ViewOf(pixel)})
            .value();
    return RelativeError(batch.images[0][0][0], Tensor::Of({3}, expected));
  };
  EXPECT_LT(error("", {2.248908, -2.035714, -0.915556}), 1e-6);
  EXPECT_LT(error("mean: [0, 1, 0] std: [1, 2, 0.1]", {1, -0.5, 2}), 1e-6);
  EXPECT_LT(error("bgr: true white: 255", {-0.915556, -2.035714, 2.248908}),
            1e-6);
}

TEST(PreprocessorTest, RefusesBadOptionsAndEmptyImages) {
  for (const std::string name :
       {"short_side", "train_short_sides", "max_long_side", "pad_multiple",
        "flip_probability", "mean", "std", "white"}) {
    EXPECT_ERROR(Preprocessor::Create(Options(name + ": -1")), name);
  }
  EXPECT_ERROR(Preprocessor::Create({})->Prepare({RgbView{}}), "no pixels");
}

}  // namespace
}  // namespace frcnn
