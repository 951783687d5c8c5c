// Compares whole models with torchvision's, as make_parity_fixture.py recorded
// them. FRCNN_PARITY_FILE names another recording, such as a full-size one.

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/data/raster.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/labels.h"
#include "frcnn/models/presets.h"
#include "frcnn/sampling/pack.h"
#include "frcnn/sampling/preprocessor.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

// `pixels` is uint8 [H, W].
roidb::Mask MaskOf(const Tensor& pixels) {
  roidb::Mask mask;
  auto& counts = *mask.mutable_runs()->mutable_counts();
  counts.Add(0);
  for (const Tensor columns = pixels.Permuted({1, 0});
       const uint8_t pixel : columns.values<uint8_t>()) {
    if (pixel == counts.size() % 2) counts.Add(0);
    ++*counts.rbegin();
  }
  return mask;
}

class Parity : public testing::TestWithParam<std::string> {
 protected:
  const Tensor& Recorded(const std::string& name) const {
    return file_.tensors.at(name);
  }
  BoxSets RecordedBoxes(const std::string& name) const {
    return {Recorded(name), Recorded(name + ".counts")};
  }

  Model MakeModel() const {
    ModelConfig config = ModelPreset(file_.metadata.at("preset")).value();
    EXPECT_OK(OverrideWithText(file_.metadata.at("config"), config));
    Model model = BuildModel(config).value();
    EXPECT_OK(model.parameters().Load(file_.tensors));
    return model;
  }

  Minibatch MakeBatch(const Model& model) const {
    const int64_t count = Recorded("objects").dim(0);
    std::vector<Pixels> pictures;
    std::vector<RgbView> views;
    std::vector<uint64_t> keys;
    for (int64_t n = 0; n < count; ++n) {
      const Tensor& rgb = Recorded(absl::StrCat("pixels.", n));
      views.push_back(ViewOf(pictures.emplace_back(rgb.dim(1), rgb.dim(0),
                                                   rgb.ToVector<uint8_t>())));
      keys.push_back(n);
    }
    Minibatch batch = Preprocessor::Create(model.config().preprocess())
                          .value()
                          .Prepare(views)
                          .value();
    batch.objects = {.boxes = Recorded("objects"),
                     .counts = Recorded("objects.counts"),
                     .labels = Recorded("objects.labels")};
    batch.random_keys = Tensor::Of({count}, keys);
    if (model.config().has_mask_head()) AddOutlines(model, batch);
    return batch;
  }

  // From the labels of the original images, as the loader does.
  void AddOutlines(const Model& model, Minibatch& batch) const {
    roidb::Roidb roidb;
    for (ImageSource& source : batch.sources) {
      source.index = roidb.images_size();
      roidb::Image& image = *roidb.add_images();
      image.set_width(source.transform.original.width);
      image.set_height(source.transform.original.height);
      const Tensor& masks = Recorded(absl::StrCat("masks.", source.index));
      for (int64_t i = 0; i < masks.dim(0); ++i) {
        roidb::Object& object = *image.add_objects();
        object.set_label(1);
        *object.mutable_mask() = MaskOf(masks[i]);
        const Tensor points =
            Recorded(absl::StrCat("keypoints.", source.index))[i];
        for (const float value : points.values<float>())
          object.add_keypoints(value);
      }
    }
    batch.masks = PackMasks(roidb, batch.sources, batch.objects);
    batch.keypoints = PackKeypoints(roidb, batch.sources, batch.objects,
                                    LayoutOf(model.config().keypoint_head()));
  }

  const TensorFile file_ = ReadSafetensors(GetParam()).value();
};

// How many of `expected`'s rows have no row in `actual` within `tolerances`, by
// column. Near ties may be in either order.
int CountUnmatched(const Tensor& expected, const Tensor& actual,
                   const std::vector<float>& tolerances) {
  const int64_t width = std::ssize(tolerances);
  int unmatched = 0;
  for (const float* a = expected.data<float>();
       a < expected.data<float>() + expected.size(); a += width) {
    int64_t close = 0;
    for (const float* b = actual.data<float>();
         close < width && b < actual.data<float>() + actual.size();
         b += width) {
      for (close = 0;
           close < width && std::abs(a[close] - b[close]) <= tolerances[close];)
        ++close;
    }
    unmatched += close < width;
  }
  return unmatched;
}

TEST_P(Parity, LossesAndGradients) {
  Model model = MakeModel();
  Minibatch batch = MakeBatch(model);
  // With the same proposals in the same order, both sides sample the same ones.
  batch.proposals = RecordedBoxes("train_proposals");
  Objective objective;
  ASSERT_OK(model.AddLosses(batch, objective));
  ASSERT_OK(objective.tape()->Backward());

  std::pair<double, std::string> worst_loss;
  std::pair<double, std::string> worst_gradient;
  const auto compare = [&](const std::string& name, const Tensor& ours,
                           std::pair<double, std::string>& worst) {
    const double error = RelativeError(ours, Recorded(name));
    EXPECT_LT(error, 1e-3) << name;
    worst = std::max(worst, {error, name});
  };
  ASSERT_EQ(objective.terms().size(), model.config().has_mask_head() ? 6 : 4);
  for (const LossTerm& term : objective.terms())
    compare("loss." + term.name, term.value, worst_loss);
  for (Parameter& parameter : model.parameters()) {
    const std::string name = "gradient." + parameter.spec.name;
    ASSERT_EQ(parameter.spec.trained, file_.tensors.contains(name)) << name;
    // A softmax does not feel a bias, so that gradient is all rounding.
    if (parameter.spec.trained && !name.ends_with("kps_score_lowres.bias"))
      compare(name,
              parameter.ToFileLayout(parameter.gradient.Accumulator()).value(),
              worst_gradient);
  }
  for (const auto& [error, name] : {worst_loss, worst_gradient})
    std::cout << "largest error: " << error << " in " << name << '\n';
}

TEST_P(Parity, ProposalsAndDetections) {
  const Model model = MakeModel();
  const Minibatch batch = MakeBatch(model);
  const BoxSets proposals = model.Predict(batch).value().proposals.rois;
  const BoxSets expected = RecordedBoxes("test_proposals");
  const auto detections = model.Detect(batch).value();
  EXPECT_EQ(proposals.counts.ToVector<int32_t>(),
            expected.counts.ToVector<int32_t>());
  for (int64_t n = 0; n < std::ssize(detections); ++n) {
    // Rounding may swap one that is last, or at the threshold of suppression.
    EXPECT_LE(CountUnmatched(expected.boxes[n], proposals.boxes[n],
                             {0.01, 0.01, 0.01, 0.01}),
              expected.boxes.dim(1) / 200);
    std::vector<float> rows;
    for (const roidb::Object& object : detections[n]) {
      const roidb::Box& box = object.box();
      for (const double value : {box.x1(), box.y1(), box.x2(), box.y2(),
                                 object.score(), 1.0 * object.label()})
        rows.push_back(value);
    }
    const Tensor& theirs = Recorded(absl::StrCat("detections.", n));
    ASSERT_GT(theirs.size(), 0);
    ASSERT_EQ(rows.size(), theirs.size());
    EXPECT_EQ(CountUnmatched(theirs, Tensor::Of(theirs.shape(), rows),
                             {0.01, 0.01, 0.01, 0.01, 1e-4, 0}),
              0);
  }
}

TEST_P(Parity, MasksAndKeypoints) {
  const Model model = MakeModel();
  if (!model.config().has_mask_head()) GTEST_SKIP();
  const auto detections = model.Detect(MakeBatch(model)).value();
  int64_t pixels = 0;
  for (int64_t n = 0; n < std::ssize(detections); ++n) {
    const Tensor& masks = Recorded(absl::StrCat("found_masks.", n));
    const Tensor& keypoints = Recorded(absl::StrCat("found_keypoints.", n));
    for (int64_t i = 0; i < masks.dim(0); ++i) {
      const roidb::Object& object = detections[n].at(i);
      const Raster ours(object.mask(), masks.dim(1), masks.dim(2));
      const Raster theirs(MaskOf(masks[i]), masks.dim(1), masks.dim(2));
      EXPECT_LE(ours.area() + theirs.area() - 2 * ours.Shared(theirs),
                theirs.area() / 200);
      pixels += theirs.area();
      for (int k = 0; k < keypoints[i].size(); ++k) {
        if (k % 3 == 2) continue;
        EXPECT_NEAR(object.keypoints(k), keypoints[i].data<float>()[k], 0.01);
      }
    }
  }
  EXPECT_GT(pixels, 100);
}

std::vector<std::string> Recordings() {
  if (const char* path = std::getenv("FRCNN_PARITY_FILE")) return {path};
  return {"models/testdata/parity_r18.safetensors",
          "models/testdata/parity_r50.safetensors",
          "models/testdata/parity_heads.safetensors"};
}

INSTANTIATE_TEST_SUITE_P(Torchvision, Parity, testing::ValuesIn(Recordings()));

}  // namespace
}  // namespace frcnn
