// Masks, keypoints, clips and tubes, through the loader's augmentation.

#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/data/image.h"
#include "frcnn/data/records.h"
#include "frcnn/data/shapes.h"
#include "frcnn/ops/mask_targets.h"
#include "frcnn/sampling/clips.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/sampling/pack.h"
#include "google/protobuf/text_format.h"

namespace frcnn {
namespace {

using Indices = std::vector<int64_t>;
using Names = std::vector<std::string>;

template <typename Message>
Message Parsed(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

// Frames in which a red triangle moves right, with a blue left eye and a green
// right one.
roidb::Roidb MovingTriangle(const Names& keypoints) {
  roidb::Roidb roidb;
  roidb.add_categories()->mutable_keypoint_names()->Assign(keypoints.begin(),
                                                           keypoints.end());
  for (int t = 0; t < 4; ++t) {
    const double left = 10 + 5 * t;
    Pixels pixels{80, 60};
    for (int i = 0; i < 80 * 60; ++i) {
      const double x = i % 80 + 0.5 - left;
      const int row = i / 80;
      const double y = row - 10 + 0.5;
      const auto near = [&](double eye) {
        return std::hypot(x - eye, y - 6) < 4;
      };
      pixels.rgb.push_back(x > 0 && y > 0 && x + y < 40 ? 200 : 0);
      pixels.rgb.push_back(near(6) ? 200 : 0);
      pixels.rgb.push_back(near(24) ? 200 : 0);
    }
    roidb::Image& image = *roidb.add_images() = Parsed<roidb::Image>(
        "width: 80 height: 60 sequence: 'a' objects { label: 1 track: 7 }");
    image.set_frame(t);
    image.set_encoded(EncodeImage(pixels, ".png").value());
    roidb::Object& object = *image.mutable_objects(0);
    *object.mutable_box() = MakeBox(left, 10, left + 40, 50);
    roidb::Polygon& ring = *object.mutable_mask()->add_polygons();
    for (const double value : {left, 10., left + 40, 10., left, 50.})
      ring.add_points(value);
    for (const double value : {left + 24, 16., 2., left + 6, 16., 2.})
      object.add_keypoints(value);
  }
  return roidb;
}

Loader Augmenting(const roidb::Roidb& roidb, const Names& keypoints) {
  return Loader::ForTraining(
             roidb, Parsed<PreprocessOptions>(R"pb(
               frames: 3
               train_short_sides: [ 48, 90 ]
               min_crop: 0.6
               quarter_turns: true
               color_jitter: 0.2
               mean: [ 0, 0, 0 ]
               std: [ 1, 1, 1 ])pb"),
             {.labels = {.masks = true,
                         .keypoints = KeypointLayout::Of({&keypoints, 1}),
                         .tubes = true}})
      .value();
}

float ColourAt(const Tensor& image, float x, float y, int channel) {
  return image[static_cast<int>(y)][static_cast<int>(x)].data<float>()[channel];
}

TEST(Augmentation, MovesEveryFramesPixelsBoxesMasksAndKeypointsTogether) {
  const Names eyes = {"left_eye", "right_eye"};
  const roidb::Roidb roidb = MovingTriangle(eyes);
  const Loader loader = Augmenting(roidb, eyes);
  int flips = 0, points_seen = 0, points_cut = 0;
  std::set<float> reds;
  std::set<int> turns;
  for (int step = 0; step < 48; ++step) {
    const Minibatch batch = loader.Load(step).value();
    const bool flip = batch.sources[0].transform.flip;
    flips += flip;
    turns.insert(2 * batch.sources[0].turns + flip);
    const MaskTargets targets =
        MakeMaskTargets({.boxes = batch.objects.boxes,
                         .objects = Tensor::Zeros({1, 1}, DType::kInt32)},
                        1, batch.masks, batch.image_sizes, {8, true})
            .value();
    std::set<float> clip_reds;
    for (int t = 0; t < 3; ++t) {
      const Tensor image = batch.images[0][t];
      const float* box = batch.objects.boxes[0][0][t].data<float>();
      int sure = 0;
      for (int cell = 0; cell < 64; ++cell) {
        const float share = targets.values[0][t].data<float>()[cell];
        const int row = cell / 8;
        const float red =
            ColourAt(image, std::lerp(box[0], box[2], (cell % 8 + 0.5f) / 8),
                     std::lerp(box[1], box[3], (row + 0.5f) / 8), 0);
        if (share > 0.01 && share < 0.99) continue;
        ++sure;
        EXPECT_EQ(red > 0.35, share > 0.5) << step << " " << t << " " << cell;
        if (share > 0.5) clip_reds.insert(std::round(100 * red));
      }
      EXPECT_GT(sure, 32);
      for (int k = 0; k < 2; ++k) {
        const float* point = batch.keypoints[0][0][t][k].data<float>();
        ++(point[2] > 0 ? points_seen : points_cut);
        if (point[2] == 0) continue;
        // In a mirror, the blue eye is a right one.
        EXPECT_GT(ColourAt(image, point[0], point[1], (k == 0) != flip ? 2 : 1),
                  0.4);
      }
    }
    reds.insert(*clip_reds.rbegin());
  }
  EXPECT_TRUE(flips > 12 && flips < 36) << flips;
  EXPECT_TRUE(points_seen > 80 && points_cut > 0) << points_cut;
  EXPECT_GT(reds.size(), 8);
  EXPECT_EQ(turns.size(), 8);
}

TEST(Augmentation, NeverMirrorsKeypointsThatHaveNoPairs) {
  const Names ends = {"head", "tail"};
  const roidb::Roidb roidb = MovingTriangle(ends);
  const Loader loader = Augmenting(roidb, ends);
  for (int step = 0; step < 16; ++step)
    EXPECT_FALSE(loader.Load(step)->sources[0].transform.flip);
}

TEST(KeypointLayout, SharesHeatmapsByName) {
  const KeypointLayout layout = KeypointLayout::Of(std::vector<Names>{
      {"l_ear", "nose", "r_ear"}, {}, {"nose", "left", "right"}});
  EXPECT_EQ(layout.names, Names({"l_ear", "nose", "r_ear", "left", "right"}));
  EXPECT_EQ(layout.maps[2], std::vector({1, 3, 4}));
  EXPECT_EQ(layout.mirrored_maps[0], std::vector({2, 1, 0}));
  EXPECT_EQ(layout.mirrored_maps[2], std::vector({1, 4, 3}));
  EXPECT_TRUE(layout.mirrors);
  EXPECT_EQ(KeypointLayout::Of(std::vector<Names>{{"leg", "leg"}}).maps[0],
            std::vector({0, 1}));
}

TEST(Clips, DropIncompleteOnesUnlessASequenceHasNoOther) {
  const auto roidb = Parsed<roidb::Roidb>(R"pb(
    images { sequence: "gap" frame: 2 }
    images { sequence: "gap" frame: 0 }
    images { sequence: "gap" frame: 1 }
    images { sequence: "gap" frame: 3 unlabelled: true }
    images { sequence: "gap" frame: 4 }
    images { sequence: "gap" frame: 6 }
    images {}
    images { sequence: "short" frame: 0 }
    images { sequence: "short" frame: 1 }
  )pb");
  const Clips clips(roidb, 3);
  EXPECT_EQ(clips.keys(), Indices({0, 2, 6, 7, 8}));
  EXPECT_EQ(clips.Around(0), Indices({2, 0, 3}));
  EXPECT_EQ(clips.Around(4), Indices({3, 4, 4}));
  EXPECT_EQ(clips.Around(6), Indices({6, 6, 6}));
  EXPECT_EQ(Clips(roidb, 4).Around(7), Indices({7, 7, 7, 8}));
  EXPECT_EQ(Clips(roidb, 1).keys().size(), 8);
}

TEST(Tubes, FollowTracksAndKeepTheirNearestBoxWhereUnseen) {
  const auto roidb = Parsed<roidb::Roidb>(R"pb(
    images {
      objects {
        label: 1
        track: 9
        box { x1: 0 x2: 5 y2: 5 }
      }
      objects {
        label: 2
        track: 4
        box { x1: 1 x2: 6 y2: 5 }
      }
    }
    images {
      width: 20
      height: 20
      objects {
        label: 2
        track: 4
        box { x1: 2 x2: 7 y2: 5 }
      }
      ignore_regions { points: [ 10, 10, 15, 10, 10, 15 ] }
    }
    images {}
  )pb");
  ImageSource source = Unscaled(roidb, 1, /*flip=*/false);
  source.tube_frames = {0, 1, 2};
  const Objects tubes = PackObjects(roidb, {&source, 1});
  EXPECT_EQ(tubes.boxes[0][0].ToVector<float>(),
            std::vector<float>({1, 0, 6, 5, 2, 0, 7, 5, 2, 0, 7, 5}));
  EXPECT_EQ(tubes.visibility.ToVector<float>(),
            std::vector<float>({1, 1, 0, 1, 0, 0, 0, 0, 0}));
  EXPECT_EQ(tubes.ignored.ToVector<uint8_t>(), std::vector<uint8_t>({0, 1, 1}));
  EXPECT_EQ(tubes.boxes[0][2][0].ToVector<float>(),
            std::vector<float>({10, 10, 15, 15}));
  EXPECT_EQ(tubes.labels.data<int32_t>()[0], 2);
}

TEST(Masks, NeverPassTheBoundThatSizesADevicesBatch) {
  const roidb::Roidb roidb =
      GenerateShapes({.train_images = 30, .size = 64, .masks = true},
                     ShapesSplit::kTrain)
          .value();
  for (int i = 0; i < roidb.images_size(); ++i) {
    const ImageSource source = Unscaled(roidb, i, /*flip=*/false);
    const Tensor changes =
        PackMasks(roidb, {&source, 1}, PackObjects(roidb, {&source, 1}))
            .changes;
    EXPECT_GT(changes.size(), 0);
    EXPECT_LE(changes.size(), BoundMaskChanges(roidb, source));
  }
}

}  // namespace

}  // namespace frcnn
