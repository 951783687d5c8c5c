#include "frcnn/eval/recall.h"

#include <cmath>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/data/records.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

using Lists = std::vector<std::vector<roidb::Object>>;

// Two of these overlap by the ratio of their widths.
roidb::Object OfWidth(double width, double score = 0) {
  roidb::Object object;
  *object.mutable_box() = MakeBox(0, 0, width, 10);
  object.set_score(score);
  return object;
}

TEST(RecallTest, PairsOffTheLargestOverlapsAmongTheBestProposals) {
  roidb::Roidb truth;
  roidb::Image& image = *truth.add_images();
  *image.add_objects() = OfWidth(80);
  *image.add_objects() = OfWidth(100);
  (*image.add_objects() = OfWidth(96)).set_crowd(true);
  (*image.add_objects() = OfWidth(96)).set_difficult(true);
  // An object with no proposal counts too.
  *truth.add_images()->add_objects() = OfWidth(50);
  const Lists proposals = {{OfWidth(50, 0.1), OfWidth(96, 0.9)}, {}};

  const std::vector<ProposalRecall> recalls =
      ScoreRecall(truth, proposals, {1, 300}).value();
  // The best proposal takes the second object, at 0.96, and cannot have both.
  EXPECT_DOUBLE_EQ(recalls[0].recall50, 1.0 / 3);
  EXPECT_DOUBLE_EQ(recalls[0].average, 10.0 / 30);
  // The other then takes the first, at 0.625.
  EXPECT_EQ(recalls[1].proposals, 300);
  EXPECT_DOUBLE_EQ(recalls[1].recall50, 2.0 / 3);
  EXPECT_DOUBLE_EQ(recalls[1].recall70, 1.0 / 3);
  EXPECT_DOUBLE_EQ(recalls[1].average, 13.0 / 30);
}

TEST(RecallTest, IsUndefinedWithoutObjectsAndRefusesBadInput) {
  roidb::Roidb truth;
  truth.add_images();
  EXPECT_EQ(ScoreRecall(truth, Lists{{OfWidth(5)}}).value()[0].average,
            kUndefinedScore);
  EXPECT_ERROR(ScoreRecall(truth, Lists(2)), "2 images");
  EXPECT_ERROR(ScoreRecall(truth, Lists{{OfWidth(NAN)}}), "not finite");
  EXPECT_ERROR(ScoreRecall(truth, Lists(1), {0}), "must be positive");
}

}  // namespace
}  // namespace frcnn
