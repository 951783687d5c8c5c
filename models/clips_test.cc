// Inflating a model, and streaming a video through it.

#include <cmath>
#include <string>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/heads_testing.h"
#include "frcnn/models/inflate.h"
#include "frcnn/models/model_file.h"
#include "frcnn/models/video_detector.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

TEST(Inflation, SpreadsAKernelAsEachModeSays) {
  const auto taps = [](ClipConfig::Inflation mode) {
    return Inflate(Tensor::Of<float>({2, 1, 1, 1}, {3, 6}), 3, mode,
                   RandomKey(1))
        .ToVector<float>();
  };
  EXPECT_EQ(taps(ClipConfig::CENTER_ONLY), Floats({0, 3, 0, 0, 6, 0}));
  EXPECT_EQ(taps(ClipConfig::REPEAT), Floats({3, 3, 3, 6, 6, 6}));
  EXPECT_EQ(taps(ClipConfig::MEAN_REPEAT), Floats({1, 1, 1, 2, 2, 2}));
  const Floats noisy = taps(ClipConfig::CENTER_ONLY_REST_RANDOM);
  EXPECT_EQ(noisy[4], 2);
  EXPECT_TRUE(noisy[0] != 0 && std::abs(noisy[0]) < 0.002);
}

TEST(Inflation, ACentredBodyGivesIts2dBodysFeaturesOnEveryFrame) {
  for (const char* body :
       {"resnet { width: 16 } no_neck {}", "resnet { depth: 50 } no_neck {}"}) {
    const Model flat = Initialized(Narrow({body}), 1);
    TensorFile classifier;
    for (const TensorFile file = ToFile(flat).value();
         const auto& [name, tensor] : file.tensors) {
      if (name.starts_with(kBodyPrefix))
        classifier.tensors[name.substr(kBodyPrefix.size())] = tensor;
    }
    Model model = BuildModel(Narrow({body, kClips})).value();
    ASSERT_OK(InitializeFrom(classifier, 0, model));
    const Tensor clip = RandomTensor({1, 3, 64, 96, 3}, 2);
    EXPECT_LT(RelativeError(model.Extract({.images = clip})->at(0).value[0],
                            flat.Extract({.images = clip[0]})->at(0).value),
              1e-5);
  }
}

TEST(Inflation, AWholeModelDetectsOnAStillClipAsBefore) {
  for (const char* neck : {"", kC4}) {
    const Model flat = Initialized(Narrow({neck}), 1);
    for (const char* link :
         {"rpn { visibility_loss: true }", "clip { link: AVERAGE }",
          "clip { link: CENTER_SLICE }"}) {
      SCOPED_TRACE(absl::StrCat(neck, link));
      Model model = BuildModel(Narrow({neck, kClips, link})).value();
      ASSERT_OK(InitializeFrom(ToFile(flat).value(), 0, model));
      ExpectAlike(model.Detect(Frame(model, 1))->at(0),
                  flat.Detect(Frame(flat, 1))->at(0));
    }
  }
}

TEST(VideoDetector, GivesEachFrameWhatItsWholeClipWould) {
  for (const char* time :
       {"", "preprocess { frames: 3 } clip { temporal_stages: 4 }",
        "preprocess { frames: 4 } clip { temporal_stages: 2 link: AVERAGE }",
        "preprocess { frames: 5 }"}) {
    const Model model = Initialized(Narrow({time}));
    const int frames = model.config().preprocess().frames();
    VideoDetector detector(model, /*appearance=*/true);
    for (const int length : {4, 1}) {
      SCOPED_TRACE(absl::StrCat(time, length));
      VideoDetector::Frames found;
      for (int i = 0; i <= length; ++i) {
        const auto ready =
            i < length ? detector.Push(Frame(model, i)) : detector.Finish();
        ASSERT_OK(ready);
        found.insert(found.end(), ready->begin(), ready->end());
      }
      ASSERT_EQ(found.size(), length);
      for (int key = 0; key < length; ++key) {
        Minibatch clip = Frame(model, key);
        Shape shape = clip.images.shape();
        shape.insert(shape.begin() + 1, frames);
        if (frames > 1) clip.images = Tensor::Empty(shape);
        for (int t = 0; frames > 1 && t < frames; ++t)
          clip.images[0][t].CopyFrom(
              Frame(model, std::clamp(key + t - frames / 2, 0, length - 1))
                  .images);
        ExpectAlike(found[key], model.Detect(clip)->at(0));
        EXPECT_EQ(found[key][0].appearance_size(), 4 * 8);
      }
    }
  }
}

}  // namespace

}  // namespace frcnn
