#include "frcnn/data/image.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/escaping.h"
#include "frcnn/data/draw.h"
#include "frcnn/data/records.h"
#include "frcnn/data/rle.h"
#include "frcnn/data/shapes.h"
#include "frcnn/data/testing.h"
#include "frcnn/data/transform.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using Rgb = std::array<int, 3>;

Rgb At(const Pixels& pixels, int x, int y) {
  const uint8_t* pixel = &pixels.rgb[size_t{3} * (y * pixels.width + x)];
  return {pixel[0], pixel[1], pixel[2]};
}

int Distance(const Rgb& a, const Rgb& b) {
  return std::max(
      {std::abs(a[0] - b[0]), std::abs(a[1] - b[1]), std::abs(a[2] - b[2])});
}

Pixels Ramp() {
  Pixels pixels{7, 5, std::vector<uint8_t>(105)};
  std::iota(pixels.rgb.begin(), pixels.rgb.end(), 0);
  return pixels;
}

TEST(ImageTest, LosslessFormatsRoundTripUnderAnyName) {
  const fs::path folder = FreshDirectory();
  for (const char* name : {"new/a.png", "a.BMP", "a.tif", "a.webp"}) {
    ASSERT_OK(WriteImage(folder / name, Ramp()));
    fs::rename(folder / name, folder / "a.jpg");
    const Pixels pixels = ReadImage(folder / "a.jpg").value();
    EXPECT_EQ(pixels.width, 7) << name;
    EXPECT_EQ(pixels.rgb, Ramp().rgb) << name;
  }
  EXPECT_ERROR(WriteImage(folder / "a.doc", Ramp()), "not an image format");
}

TEST(ImageTest, EveryColourModeGivesPlainRgbQuietly) {
  struct Sample {
    const char* name;
    const char* base64;
    Rgb colour;
  };
  // Flat 3x2 pictures, saved by Pillow.
  const Sample samples[] = {
      {"gray PNG",
       "iVBORw0KGgoAAAANSUhEUgAAAAMAAAACCAAAAAC4HznGAAAAEElEQVR4nGOMYmBgYmBg"
       "AAACjgBegttRawAAAABJRU5ErkJggg==",
       {90, 90, 90}},
      {"16-bit PNG",
       "iVBORw0KGgoAAAANSUhEUgAAAAMAAAACEAAAAADoj+WFAAAAE0lEQVR4nGOMimJgYGBg"
       "AhEMDAAI9AC4w7behAAAAABJRU5ErkJggg==",
       {90, 90, 90}},
      {"palette PNG",
       "iVBORw0KGgoAAAANSUhEUgAAAAMAAAACAQMAAACnuvRZAAAAA1BMVEXIZDLxgAUBAAAA"
       "DElEQVR4nGNgYGAAAAAEAAH2FzhVAAAAAElFTkSuQmCC",
       {200, 100, 50}},
      {"alpha PNG",
       "iVBORw0KGgoAAAANSUhEUgAAAAMAAAACCAYAAACddGYaAAAAFElEQVR4nGM8kWKUwgAF"
       "TDAGiAYAKkwBxuv9Jj0AAAAASUVORK5CYII=",
       {200, 100, 50}},
      {"PNG with a bad profile",
       "iVBORw0KGgoAAAANSUhEUgAAAAMAAAACCAIAAAASFvFNAAAAGWlDQ1BJQ0MgUHJvZmls"
       "ZQAAeJyrqBgeAADQxF3Bc4/awwAAABRJREFUeJxjPJFixAAGTBCKgYEBABluAWJUmBmA"
       "AAAAAElFTkSuQmCC",
       {200, 100, 50}},
      {"CMYK JPEG",
       "/9j/7gAOQWRvYmUAZAAAAAAA/9sAQwABAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
       "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB/8AAFAgAAgADBEMRAE0R"
       "AFkRAEsRAP/EABUAAQEAAAAAAAAAAAAAAAAAAAoI/8QAFBABAAAAAAAAAAAAAAAAAAAA"
       "AP/aAA4EQwBNAFkASwAAPwBICHxjz+H/2Q==",
       {200, 100, 50}},
      {"progressive JPEG",
       "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
       "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQH/2wBDAQEBAQEBAQEB"
       "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
       "AQEBAQH/wgARCAACAAMDASIAAhEBAxEB/8QAFQABAQAAAAAAAAAAAAAAAAAAAAX/xAAU"
       "AQEAAAAAAAAAAAAAAAAAAAAI/9oADAMBAAIQAxAAAAGeCu2P/8QAFBABAAAAAAAAAAAA"
       "AAAAAAAAAP/aAAgBAQABBQJ//8QAFBEBAAAAAAAAAAAAAAAAAAAAAP/aAAgBAwEBPwF/"
       "/8QAFBEBAAAAAAAAAAAAAAAAAAAAAP/aAAgBAgEBPwF//8QAFBABAAAAAAAAAAAAAAAA"
       "AAAAAP/aAAgBAQAGPwJ//8QAFBABAAAAAAAAAAAAAAAAAAAAAP/aAAgBAQABPyF//9oA"
       "DAMBAAIAAwAAABAD/8QAFBEBAAAAAAAAAAAAAAAAAAAAAP/aAAgBAwEBPxB//8QAFBEB"
       "AAAAAAAAAAAAAAAAAAAAAP/aAAgBAgEBPxB//8QAFBABAAAAAAAAAAAAAAAAAAAAAP/a"
       "AAgBAQABPxB//9k=",
       {200, 100, 50}},
  };
  const fs::path path = FreshDirectory() / "image";
  for (const Sample& sample : samples) {
    std::string bytes;
    ASSERT_TRUE(absl::Base64Unescape(sample.base64, &bytes));
    testing::internal::CaptureStderr();
    const absl::StatusOr<Pixels> pixels = ReadImage(Put(path, bytes));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "") << sample.name;
    ASSERT_OK(pixels) << sample.name;
    EXPECT_LE(Distance(At(*pixels, 2, 1), sample.colour), 1) << sample.name;
  }
}

TEST(ImageTest, AppliesExifRotation) {
  // Where the stored top-left and top-right corners go, by the EXIF standard.
  enum Corner { kTopLeft, kTopRight, kBottomLeft, kBottomRight };
  const std::pair<Corner, Corner> expected[] = {
      {kTopLeft, kTopRight},       {kTopLeft, kTopRight},
      {kTopRight, kTopLeft},       {kBottomRight, kBottomLeft},
      {kBottomLeft, kBottomRight}, {kTopLeft, kBottomLeft},
      {kTopRight, kBottomRight},   {kBottomRight, kTopRight},
      {kBottomLeft, kTopLeft},     {kTopLeft, kTopRight}};
  const std::string jpeg = EncodeImage(Ramp(), ".jpg").value();
  const fs::path path = FreshDirectory() / "a.jpg";
  const Pixels stored = ReadImage(Put(path, jpeg)).value();
  for (int orientation = 0; orientation <= 9; ++orientation) {
    const Pixels shown =
        ReadImage(Put(path, WithOrientation(jpeg, orientation))).value();
    const auto at = [&](Corner corner) {
      return At(shown, corner % 2 * (shown.width - 1),
                corner / 2 * (shown.height - 1));
    };
    EXPECT_EQ(shown.width, orientation >= 5 && orientation <= 8 ? 5 : 7);
    EXPECT_EQ(at(expected[orientation].first), At(stored, 0, 0)) << orientation;
    EXPECT_EQ(at(expected[orientation].second), At(stored, 6, 0))
        << orientation;
  }
}

TEST(ImageTest, RecordDecidesRotationAndSize) {
  roidb::Image image;
  image.set_path("a.jpg");
  image.set_encoded(WithOrientation(FlatImage(1), 6));
  image.set_width(40);
  image.set_height(30);
  EXPECT_ERROR(ReadImage(image),
               "a.jpg is 30x40, but its labels are for 40x30");
  image.set_ignore_orientation(true);
  EXPECT_EQ(ReadImage(image).value().width, 40);
}

TEST(ImageTest, RefusesEveryTruncation) {
  for (const char* extension : {".jpg", ".png", ".bmp", ".webp"}) {
    const std::string bytes = EncodeImage(Ramp(), extension).value();
    EXPECT_OK(CheckImage(bytes + "trailing bytes"));
    for (size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_FALSE(CheckImage(bytes.substr(0, size)).ok())
          << extension << " cut at " << size;
    }
  }
}

TEST(ImageTest, FindsDamageInsideAJpegQuietly) {
  const roidb::Roidb shapes =
      GenerateShapes({.train_images = 1}, ShapesSplit::kTrain).value();
  const std::string jpeg =
      EncodeImage(ReadImage(shapes.images(0)).value(), ".jpg").value();
  const size_t middle = jpeg.size() / 2;
  const std::string first = jpeg.substr(0, middle), end = "\xFF\xD9";
  const std::string body = jpeg.substr(0, jpeg.size() - end.size());
  testing::internal::CaptureStderr();
  EXPECT_ERROR(CheckImage(first + end), "damaged");
  EXPECT_ERROR(CheckImage(first + jpeg.substr(middle + 512)), "damaged");
  EXPECT_ERROR(CheckImage(first + jpeg.substr(middle - 512)), "damaged");
  EXPECT_ERROR(CheckImage(std::string(jpeg).replace(middle, 512, 512, '\0')),
               "damaged");
  EXPECT_ERROR(ReadImage(Put(FreshDirectory() / "a.jpg", first + end)),
               "a.jpg: the image is damaged");
  // Cameras pad their files like this.
  EXPECT_OK(CheckImage(body + "spare bytes" + end));
  EXPECT_OK(CheckImage(body + std::string(999, '\0') + end));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(ImageTest, RefusesHugeAndForeignFiles) {
  std::string png = FlatImage(1, ".png");
  png[18] = png[22] = 0x40;
  EXPECT_ERROR(CheckImage(png),
               "16424x16414, over the limit of 250 megapixels");
  EXPECT_ERROR(ReadImage(Put(FreshDirectory() / "a.jpg", "<html>")),
               "a.jpg: not a JPEG");
}

TEST(ImageTest, ListsImagesInOrder) {
  const fs::path folder = FreshDirectory();
  for (const char* name : {"b.JPG", "a/c.png", "._b.JPG", "notes.txt"})
    Put(folder / name, "");
  fs::create_directory_symlink(folder, folder / "a/loop");
  EXPECT_EQ(ListImages(folder).value(),
            (std::vector{folder / "a/c.png", folder / "b.JPG"}));
  EXPECT_ERROR(ListImages(folder / "none"), "none");
}

TEST(DrawTest, OutlinesAndCaptionsInAColourPerClass) {
  std::vector<roidb::Object> objects(2);
  for (int i = 0; i < 2; ++i) {
    objects[i].set_label(i + 1);
    *objects[i].mutable_box() = MakeBox(10 + 50 * i, 40, 40 + 50 * i, 1e30);
  }
  const Rgb black = {0, 0, 0};
  Pixels pixels{100, 100, std::vector<uint8_t>(30000)};
  DrawObjects(objects, std::vector<std::string>{"cat", "猫"}, pixels);
  EXPECT_NE(At(pixels, 10, 70), black);
  EXPECT_EQ(At(pixels, 39, 70), At(pixels, 10, 70));
  EXPECT_EQ(At(pixels, 10, 39), At(pixels, 10, 70));
  EXPECT_GT(Distance(At(pixels, 60, 70), At(pixels, 10, 70)), 100);
  EXPECT_EQ(At(pixels, 25, 70), black);
}

TEST(DrawTest, ShowsMasksAndSkeletons) {
  std::vector<roidb::Object> objects(3);
  for (roidb::Object& object : objects)
    *object.mutable_box() = MakeBox(0, 0, 100, 100);
  roidb::Polygon& ring = *objects[0].mutable_mask()->add_polygons();
  for (const double at : {20, 40, 40, 40, 40, 60}) ring.add_points(at);
  roidb::RunLengths& runs = *objects[1].mutable_mask()->mutable_runs();
  runs.set_width(100);
  runs.set_height(100);
  for (const int count : {7050, 10, 2940}) runs.add_counts(count);
  for (const float value :
       {10.5f, 80.5f, 2.f, 50.5f, 80.5f, 1.f, 50.5f, 95.5f, 0.f})
    objects[2].add_keypoints(value);
  const Rgb black = {0, 0, 0};
  Pixels pixels{100, 100, std::vector<uint8_t>(30000)};
  DrawObjects(objects, {}, pixels, std::vector{0, 1, 1, 2, 1, 99});
  EXPECT_NE(At(pixels, 35, 45), black);
  EXPECT_EQ(At(pixels, 25, 55), black);
  EXPECT_NE(At(pixels, 70, 59), black);
  EXPECT_EQ(At(pixels, 70, 60), black);
  EXPECT_NE(At(pixels, 30, 80), black);
  EXPECT_EQ(At(pixels, 50, 90), black);
}

TEST(TransformTest, FloorsSizesAsTorchvisionDoes) {
  EXPECT_EQ(ResizedSize({640, 480}, 800, 1333), (ImageSize{1066, 800}));
  EXPECT_EQ(ResizedSize({427, 640}, 800, 1333), (ImageSize{800, 1199}));
  EXPECT_EQ(ResizedSize({1920, 1080}, 800, 1333), (ImageSize{1333, 749}));
  EXPECT_EQ(ResizedSize({161, 161}, 800, 1333), (ImageSize{799, 799}));
  EXPECT_EQ(ResizedSize({20000, 1}, 800, 1000), (ImageSize{1000, 1}));
}

TEST(TransformTest, MapsBoxesThereAndBack) {
  const roidb::Box box = MakeBox(10, 20, 30, 40);
  EXPECT_EQ(CornersOf(ImageTransform{{100, 50}, {200, 150}}.Apply(box)),
            (Corners{20, 60, 60, 120}));
  const ImageTransform mirror{{100, 50}, {200, 150}, /*flip=*/true};
  EXPECT_EQ(CornersOf(mirror.Apply(box)), (Corners{140, 60, 180, 120}));
  EXPECT_EQ(CornersOf(mirror.Invert(mirror.Apply(box))), CornersOf(box));
}

TEST(ShapesTest, LabelsFitThePixels) {
  const roidb::Roidb roidb =
      GenerateShapes({.train_images = 60}, ShapesSplit::kTrain).value();
  std::array<int, 4> checked = {};
  for (const roidb::Image& image : roidb.images()) {
    ASSERT_TRUE(image.objects_size() >= 1 && image.objects_size() <= 3);
    // The last shape lies over the others.
    const roidb::Object& object = *image.objects().rbegin();
    const auto [x1, y1, x2, y2] = CornersOf(object.box());
    const double side = x2 - x1;
    ASSERT_TRUE(side >= 24 && side <= 64 && x1 >= 0 && y1 >= 0 &&
                x2 <= image.width() && y2 <= image.height());
    const Pixels pixels = ReadImage(image).value();
    const Rgb colour = At(pixels, x1 + side / 2, y1 + side / 2);
    int area = 0;
    for (int y = y1; y < y2; ++y) {
      for (int x = x1; x < x2; ++x)
        area += Distance(At(pixels, x, y), colour) <= 20;
    }
    const double share[] = {0.785, 1, 0.5};
    EXPECT_NEAR(area / (side * side), share[object.label() - 1], 0.06);
    ++checked[object.label()];
  }
  EXPECT_GT(std::min({checked[1], checked[2], checked[3]}), 5);
}

TEST(ShapesTest, MoveWithTheirFacesAndComeAndGo) {
  const roidb::Roidb roidb =
      GenerateShapes(BuiltInShapes("shapes_video", {.train_images = 160})
                         .value_or(ShapesOptions()),
                     ShapesSplit::kTrain)
          .value();
  int moved = 0, entered = 0, left = 0;
  for (int i = 0; i < roidb.images_size(); ++i) {
    const roidb::Image& image = roidb.images(i);
    ASSERT_EQ(image.frame(), i % 8);
    const roidb::Object& top = *image.objects().rbegin();
    const Pixels pixels = ReadImage(image).value();
    EXPECT_LT(At(pixels, top.keypoints(0), top.keypoints(1))[0], 30);
    EXPECT_GT(At(pixels, top.keypoints(3), top.keypoints(4))[0], 225);
    EXPECT_GT(top.keypoints(3), top.keypoints(6));
    EXPECT_EQ(CornersOf(MaskExtent(top.mask())), CornersOf(top.box()));
    EXPECT_TRUE(top.box().x1() >= 0 && top.box().x2() <= image.width());
    if (image.frame() == 0) continue;
    const roidb::Image& before = roidb.images(i - 1);
    ASSERT_EQ(image.sequence(), before.sequence());
    EXPECT_EQ(image.objects(0).track(), before.objects(0).track());
    EXPECT_NEAR(image.objects(0).box().x1(), before.objects(0).box().x1(), 6);
    moved += image.objects(0).box().x1() != before.objects(0).box().x1();
    entered += image.objects_size() > before.objects_size();
    left += image.objects_size() < before.objects_size();
  }
  EXPECT_GT(moved, 70);
  EXPECT_GT(std::min(entered, left), 1);
}

TEST(ShapesTest, DependOnSeedAndSplitAlone) {
  const auto first_image = [](const ShapesOptions& options,
                              ShapesSplit split = ShapesSplit::kTrain) {
    return GenerateShapes(options, split).value().images(0).content_hash();
  };
  const uint64_t usual = first_image({.train_images = 1});
  EXPECT_EQ(first_image({.train_images = 9}), usual);
  EXPECT_NE(first_image({.train_images = 1, .seed = 1}), usual);
  EXPECT_NE(first_image({.val_images = 1}, ShapesSplit::kVal), usual);
  EXPECT_ERROR(GenerateShapes({.size = 8}, ShapesSplit::kVal), "from 32");
}

}  // namespace
}  // namespace frcnn
