#include <cmath>

#include "frcnn/geometry/box.h"
#include "frcnn/geometry/box_coder.h"
#include "frcnn/geometry/pyramid.h"
#include "frcnn/geometry/tube.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

TEST(BoxTest, MeasuresOverlap) {
  const Box box{0, 0, 4, 2};
  EXPECT_FLOAT_EQ(Iou(box, {2, 1, 6, 5}), 2.0f / 22);
  EXPECT_EQ(Iou(box, box), 1);
  EXPECT_EQ(Iou(box, {4, 0, 8, 2}), 0);
  EXPECT_EQ(ShareInside(box, {1, -9, 99, 99}), 0.75f);
}

TEST(BoxTest, EmptyBoxesOverlapNothing) {
  const Box box{0, 0, 4, 4};
  for (const Box& empty :
       {Box{1, 1, 1, 1}, Box{3, 3, 1, 1}, Box{0, 0, NAN, 4}}) {
    EXPECT_TRUE(empty.empty());
    EXPECT_EQ(Iou(empty, box), 0);
    EXPECT_EQ(Iou(box, empty), 0);
    EXPECT_EQ(Iou(empty, empty), 0);
    EXPECT_EQ(ShareInside(empty, box), 0);
    EXPECT_EQ(ShareInside(box, empty), 0);
  }
}

TEST(BoxTest, ClipsAndContains) {
  const Box image{0, 0, 10, 5};
  EXPECT_EQ(Clip({-1, 2, 12, 7}, image), (Box{0, 2, 10, 5}));
  EXPECT_EQ(Clip({11, -4, 12, -2}, image), (Box{10, 0, 10, 0}));
  EXPECT_TRUE(Contains(image, image));
  EXPECT_FALSE(Contains(image, {0, 0, 10, 5.5f}));
}

TEST(BoxCoderTest, EncodesAsTorchvisionAndDecodesBack) {
  const Box reference{10, 10, 40, 60};
  const Deltas deltas = kBoxHeadCoder.Encode({12, 8, 50, 41.5f}, reference);
  EXPECT_NEAR(deltas.x, 2, 1e-5);
  EXPECT_NEAR(deltas.y, -2.05, 1e-5);
  EXPECT_NEAR(deltas.width, 1.18194, 1e-5);
  EXPECT_NEAR(deltas.height, -2.00239, 1e-5);
  EXPECT_NEAR(Iou(kBoxHeadCoder.Decode(deltas, reference), {12, 8, 50, 41.5f}),
              1, 1e-6);
  EXPECT_EQ(kBoxHeadCoder.Decode({}, reference), reference);
}

TEST(BoxCoderTest, BoundsGrowth) {
  EXPECT_NEAR(kBoxHeadCoder.Decode({0, 0, 1e9f, 0}, {0, 0, 16, 16}).width(),
              1000, 1e-2);
}

TEST(TubeTest, AveragesOverFrames) {
  const Box a[] = {{0, 0, 2, 2}, {0, 0, 4, 2}, {}};
  const Box b[] = {{0, 0, 2, 2}, {0, 0, 2, 2}, {0, 0, 9, 1}};
  EXPECT_EQ(Iou(Tube{a, 3}, Tube{b, 3}), 0.5f);
  EXPECT_EQ(Area(Tube{a, 3}), 4);
  EXPECT_EQ(Hull(Tube{b, 3}), (Box{0, 0, 9, 2}));
  EXPECT_TRUE(HasSides({a, 3}, 2));
  EXPECT_FALSE(HasSides({a, 3}, 3));
}

TEST(PyramidTest, DoublesTheStrideWithTheSide) {
  const auto level = [](float side) { return Pyramid().Level(side * side, 4); };
  EXPECT_EQ(level(0), 0);
  EXPECT_EQ(level(111.9f), 0);
  EXPECT_EQ(level(112), 1);
  EXPECT_EQ(level(224), 2);
  EXPECT_EQ(level(448), 3);
  EXPECT_EQ(level(INFINITY), 3);
  EXPECT_EQ(level(NAN), 0);
  EXPECT_EQ(Pyramid{.finest_stride = 8}.Level(224 * 224, 3), 1);
  EXPECT_EQ(Pyramid().Stride(3), 32);
}

}  // namespace
}  // namespace frcnn
