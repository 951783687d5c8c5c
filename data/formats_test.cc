// Whole data sets in the formats other than VOC and COCO, and surveys.

#include <set>

#include "absl/strings/match.h"
#include "frcnn/base/random.h"
#include "frcnn/data/dataset.h"
#include "frcnn/data/keypoints.h"
#include "frcnn/data/roidb_file.h"
#include "frcnn/data/survey.h"
#include "frcnn/data/testing.h"
#include "frcnn/data/yolo_text.h"
#include "gmock/gmock.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// In a picture of 40 x 30, this is 10, 7.5 to 30, 22.5.
constexpr std::string_view kRow = "0 0.5 0.5 0.5 0.5\n";

class FormatsTest : public testing::Test {
 protected:
  void AddYolo(int first, int last, const fs::path& labels,
               const fs::path& images) {
    for (int i = first; i <= last; ++i) {
      Put(root / labels / absl::StrCat(i, ".txt"), kRow);
      Put(root / images / absl::StrCat(i, ".jpg"), FlatImage(i));
    }
  }

  // One object in each frame, whose pictures have the shades from `shade` on.
  void AddMot(const fs::path& name, int frames, int shade) {
    std::string truth;
    for (int frame = 1; frame <= frames; ++frame) {
      absl::StrAppend(&truth, frame, ",7,2,3,10,20,1,-1,-1,-1\n");
      Put(root / name / absl::StrFormat("img1/%06d.jpg", frame),
          FlatImage(shade + frame));
    }
    Put(root / name / "gt/gt.txt", truth);
  }

  absl::StatusOr<roidb::Image> OneYoloImage(std::string_view rows) {
    Put(root / "a.jpg", FlatImage(1));
    Put(root / "a.txt", rows);
    FRCNN_ASSIGN_OR_RETURN(
        const ScoringData data,
        LoadForScoring({.data = root, .read = {.format = Format::kYolo}}));
    return data.roidb.images(0);
  }

  absl::StatusOr<TrainingData> Train() const {
    return LoadForTraining({.data = root});
  }

  const fs::path root = FreshDirectory("above/the/set");
};

TEST_F(FormatsTest, TheSameLabelsGiveTheSameBoxesInEveryFormat) {
  Put(root / "a.jpg", FlatImage(1));
  Put(root / "classes.txt", "cat");
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const RandomKey key(seed);
    const double x = key.Below(20, 0), y = key.Below(15, 1);
    const double width = 2 + key.Below(19, 2), height = 2 + key.Below(14, 3);
    Put(root / "a.xml",
        VocFile("a.jpg",
                VocObject("cat", {x + 1, y + 1, x + width, y + height})));
    Put(root / "a.json",
        CocoJson(
            R"({"id": 1, "file_name": "a.jpg"})",
            absl::StrFormat(
                R"({"image_id": 1, "category_id": 1, "bbox": [%g, %g, %g, %g]})",
                x, y, width, height)));
    Put(root / "a.txt",
        absl::StrFormat("0 %f %f %f %f", (x + width / 2) / 40,
                        (y + height / 2) / 30, width / 40, height / 30));
    for (const Format format : {Format::kVoc, Format::kCoco, Format::kYolo}) {
      const roidb::Roidb read =
          LoadForScoring({.data = root, .read = {.format = format}})
              .value()
              .roidb;
      EXPECT_EQ(CornersOf(read.images(0).objects(0).box()),
                (Corners{x, y, x + width, y + height}));
    }
  }
  EXPECT_ERROR(Train(), "--format=yolo for " + (root / "a.txt").string());
}

TEST_F(FormatsTest, YoloRowsAsPeopleSaveThem) {
  Put(root / "classes.txt", "\uFEFFcat \r\ntraffic light\r\n\r\n");
  const roidb::Image image = OneYoloImage(
                                 "\uFEFF1.0\t.5 5e-1  0.5 0.5 \r\n\r\n0 0.5 "
                                 "0.5 0.5 0.5 0.93\r0 0 0 0.5 0 1.25 1")
                                 .value();
  ASSERT_EQ(image.objects_size(), 3);
  EXPECT_EQ(image.objects(0).label(), 2);
  EXPECT_EQ(CornersOf(image.objects(0).box()), (Corners{10, 7.5, 30, 22.5}));
  EXPECT_FALSE(image.objects(1).has_score());
  EXPECT_EQ(CornersOf(image.objects(2).box()), (Corners{0, 0, 40, 30}));
  EXPECT_THAT(image.objects(2).mask().polygons(0).points(),
              testing::ElementsAre(0, 0, 20, 0, 50, 30));

  EXPECT_ERROR(OneYoloImage("\n2 0.5 0.5 0.5 0.5"),
               "a.txt (line 2: the class is 2, but classes count from 0 to 1)");
  EXPECT_ERROR(OneYoloImage("0 0,5 0,5 0,5 0,5"), "\"0,5\" is not a number");
  EXPECT_ERROR(OneYoloImage("cat 0.5 0.5 0.5 0.5"), "\"cat\" is not a number");
  EXPECT_ERROR(OneYoloImage("0 0.5 0.5 nan 0.5"), "\"nan\" is not a number");
  EXPECT_ERROR(OneYoloImage("0 0.5 0.5 0.5"), "the row has 4 numbers");
  EXPECT_ERROR(OneYoloImage("0 20 15 10 10"), "fractions of the image");
  EXPECT_ERROR(OneYoloImage("0 .5 .5 .5 .5 .4 .4 2 .6 .6 1"),
               "kpt_shape: [2, 3]");
  EXPECT_ERROR(OneYoloImage(std::string_view("\xFF\xFE"
                                             "0\0 \0",
                                             6)),
               "not UTF-8");
  EXPECT_ERROR(ParseYoloNames("cat\n\ndog"), "line 3: a blank line");
  std::string crowded;
  for (int i = 0; i <= kMaxObjectsPerImage; ++i) crowded += kRow;
  EXPECT_ERROR(OneYoloImage(crowded), "over the limit of 100000");
}

TEST_F(FormatsTest, YoloLabelsAreForTheRotatedPicture) {
  Put(root / "a.png", WithOrientation(FlatImage(1), 6));
  Put(root / "a.txt", kRow);
  const ScoringData data =
      LoadForScoring({.data = root, .need_images = false}).value();
  EXPECT_EQ(CornersOf(data.roidb.images(0).objects(0).box()),
            (Corners{7.5, 10, 22.5, 30}));
  EXPECT_TRUE(Says(data.notes, "Named the classes by their numbers"));
  EXPECT_ERROR(OneYoloImage(kRow), "could be " + (root / "a.jpg").string());
}

TEST_F(FormatsTest, YoloKeypointsFlipAsTheYamlSays) {
  Put(root / "data.yaml",
      "names: [cat]\nkpt_shape: [3, 2]\nflip_idx: [0, 2, 1]");
  EXPECT_THAT(OneYoloImage("0 .5 .5 .5 .5 .5 .5 0 0 .25 .5")
                  .value()
                  .objects(0)
                  .keypoints(),
              testing::ElementsAre(20, 15, 2, 0, 0, 0, 10, 15, 2));
  const roidb::Category cat =
      LoadForScoring({.data = root}).value().roidb.categories(0);
  EXPECT_EQ(FlipPermutation(Names(cat.keypoint_names().begin(),
                                  cat.keypoint_names().end())),
            (std::vector{0, 2, 1}));
  EXPECT_ERROR(OneYoloImage("0 .5 .5 .5 .5 .5 .5"), "kpt_shape makes that 11");
}

TEST_F(FormatsTest, UltralyticsLayoutWithBackgroundImages) {
  AddYolo(1, 2, "labels/day", "images/day");
  AddYolo(3, 3, "labels/night", "images/night");
  AddYolo(4, 4, "labels/dusk", "images/dusk");
  Put(root / "images/day/empty/9.png", FlatImage(9, ".png"));
  Put(root / "labels/day/classes.txt", "stale");
  const fs::path yaml =
      Put(root / "pets.yaml",
          "path: /home/me/pets\ntrain: [images/day, ./images/night/]\nval: "
          "C:\\me\\images\\dusk\ntest: gone\n"
          "names:\n  0: cat\n  2: 'no'\n");
  for (const fs::path& path : {root, yaml}) {
    const TrainingData data = LoadForTraining({.data = path}).value();
    EXPECT_EQ(Ids(data.train), "1 2 9 3");
    EXPECT_EQ(Ids(data.val), "4");
    EXPECT_EQ(ClassNames(data.train), (Names{"cat", "1", "no"}));
    EXPECT_TRUE(
        Says(data.notes, "1 image with no label file for background: 9.png"));
    EXPECT_TRUE(Says(data.notes, "pets.yaml that is not there: gone"));
  }
  EXPECT_ERROR(LoadForTraining({.data = Put(yaml, "names: [cat\ntrain: x")}),
               "pets.yaml: line 2");
}

TEST_F(FormatsTest, RoboflowLayoutStaysInsideItsFolder) {
  AddYolo(1, 2, "train/labels", "train/images");
  AddYolo(3, 3, "valid/labels", "valid/images");
  AddYolo(7, 7, "../train/labels", "../train/images");
  Put(root / "README.roboflow.txt", "Exported");
  Put(root / "data.yaml",
      "train: ../train/images\nval: ../valid/images\nnc: 1\nnames: ['cat']");
  const TrainingData data = Train().value();
  EXPECT_EQ(Ids(data.train), "1 2");
  EXPECT_EQ(Ids(data.val), "3");
  const roidb::Roidb part =
      LoadForScoring({.data = root / "train/labels"}).value().roidb;
  EXPECT_EQ(ClassNames(part), Names{"cat"});
  EXPECT_EQ(part.images(1).path(), root / "train/images/2.jpg");
}

TEST_F(FormatsTest, DarknetLayoutTakesSplitsFromLists) {
  AddYolo(1, 4, "obj_train_data", "pictures");
  Put(root / "obj.names", "cat\n");
  Put(root / "train.txt",
      "data/obj_train_data/1.jpg\r\ndata\\obj_train_data\\2.jpg\r\ndata/8.jpg");
  Put(root / "valid.txt", "/other/machine/3.jpg");
  const TrainingData data = Train().value();
  EXPECT_EQ(Ids(data.train), "1 2");
  EXPECT_EQ(Ids(data.val), "3");
  EXPECT_TRUE(
      Says(data.notes, "1 name in train.txt with no annotation file: 8.jpg"));
  EXPECT_TRUE(Says(data.notes, "of no split: 4.txt"));
  Put(root / "obj_train_data/classes.txt", "dog\n");
  EXPECT_ERROR(Train(), "make the lists agree");
}

TEST_F(FormatsTest, ReadsCvatsOwnFile) {
  Put(root / "images/a.jpg", FlatImage(1));
  const auto read = [&](std::string_view shapes) {
    Put(root / "annotations.xml",
        absl::StrCat(R"(<annotations><meta><task><labels>
        <label><name>owl</name></label><label><name>cat</name></label></labels></task></meta>
        <image id="0" name="a.jpg" width="40" height="30">)",
                     shapes, "</image></annotations>"));
    return LoadForScoring({.data = root});
  };
  const ScoringData data =
      read(R"(<tag label="day"/><points label="cat" points="1,2"/>
      <box label="cat" xtl="1.5" ytl="2" xbr="11" ybr="6"/>
      <box label="cat" xtl="10" ytl="10" xbr="20" ybr="14" rotation="90"/>
      <polygon label="owl" points="1,2;5,2;5,7" group_id="3"/><polygon label="owl" points="8,8;9,8;9,9" group_id="3"/>)")
          .value();
  EXPECT_EQ(ClassNames(data.roidb), (Names{"owl", "cat"}));
  const auto& objects = data.roidb.images(0).objects();
  ASSERT_EQ(objects.size(), 3);
  EXPECT_EQ(CornersOf(objects[0].box()), (Corners{1.5, 2, 11, 6}));
  EXPECT_EQ(CornersOf(objects[1].box()), (Corners{13, 7, 17, 17}));
  EXPECT_EQ(CornersOf(objects[2].box()), (Corners{1, 2, 9, 9}));
  EXPECT_EQ(objects[2].mask().polygons_size(), 2);
  EXPECT_TRUE(Says(data.notes, "1 shape drawn as points or lines: a.jpg"));
  EXPECT_ERROR(read(R"(<mask label="cat"/>)"), "export the task as COCO");
  EXPECT_ERROR(read(R"(<box label="cat" xtl="1,5"/>)"),
               "a.jpg: <box> has xtl=\"1,5\"");
}

TEST_F(FormatsTest, ReadsLabelmesOwnFiles) {
  Put(root / "a.jpg", FlatImage(1));
  Put(root / "a.json", R"({"shapes": [
      {"label": "cat ", "points": [[9, 8], [1, 2]], "group_id": null, "shape_type": "rectangle"},
      {"label": "owl", "points": [[20, 10], [23, 14]], "shape_type": "circle"},
      {"label": "owl", "points": [[1, 2], [5, 2], [5, 7]], "group_id": 0},
      {"label": "owl", "points": [[8, 8], [9, 8], [9, 9]], "group_id": 0},
      {"label": "__ignore__", "points": [[0, 0], [3, 4]], "shape_type": "rectangle"}],
      "imagePath": "..\\old.jpg", "imageData": null, "imageHeight": 30, "imageWidth": 40})");
  const roidb::Roidb roidb = LoadForScoring({.data = root}).value().roidb;
  EXPECT_EQ(ClassNames(roidb), (Names{"cat", "owl"}));
  const roidb::Image& image = roidb.images(0);
  ASSERT_EQ(image.objects_size(), 3);
  EXPECT_EQ(CornersOf(image.objects(0).box()), (Corners{1, 2, 9, 8}));
  EXPECT_EQ(CornersOf(image.objects(1).box()), (Corners{15, 5, 25, 15}));
  EXPECT_EQ(CornersOf(image.objects(2).box()), (Corners{1, 2, 9, 9}));
  Put(root / "b.json", "");
  EXPECT_TRUE(Says(LoadForScoring({.data = root}).value().notes,
                   "1 JSON file with nothing in it: b.json"));
  EXPECT_THAT(image.ignore_regions(0).points(),
              testing::ElementsAre(0, 0, 3, 0, 3, 4, 0, 4));
}

TEST_F(FormatsTest, VideosAreHeldOutWhole) {
  AddMot("long", 8, 0);
  EXPECT_EQ(Ids(Train().value().val), "long/7 long/8");
  AddMot("short", 3, 20);
  AddMot("short_copy", 3, 20);
  AddMot("third", 9, 40);
  std::set<std::string> draws;
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const TrainingData data =
        LoadForTraining({.data = root, .seed = seed}).value();
    EXPECT_EQ(data.train.images_size() + data.val.images_size(), 23);
    for (const roidb::Image& held : data.val.images()) {
      for (const roidb::Image& image : data.train.images())
        ASSERT_NE(image.sequence().substr(0, 4), held.sequence().substr(0, 4));
    }
    draws.insert(Ids(data.val));
  }
  EXPECT_GT(draws.size(), 1);
  EXPECT_EQ(LoadForScoring({.data = root / "short/gt/gt.txt"})
                .value()
                .roidb.images_size(),
            3);
}

TEST_F(FormatsTest, VideosFollowTheSetsOwnSplits) {
  AddMot("train/a", 2, 0);
  AddMot("val/b", 1, 20);
  const TrainingData data = Train().value();
  EXPECT_EQ(Ids(data.train), "a/1 a/2");
  EXPECT_EQ(data.val.images(0).objects(0).track(), 7);
  AddMot("train/c", 1, 40);
  const TrainingData named =
      LoadForTraining({.data = root, .val_split = "a"}).value();
  EXPECT_EQ(Ids(named.train), "c/1");
  EXPECT_EQ(Ids(named.val), "a/1 a/2");
}

TEST_F(FormatsTest, ASavedRoidbLoadsAsItsSourceDoes) {
  AddYolo(1, 10, "train", "train");
  Put(root / "train/1.txt", "0 0 0 0.5 0 1.25 1");
  for (const bool with_val : {false, true}) {
    if (with_val) AddYolo(11, 12, "val", "val");
    const Survey survey = SurveyDataset({.data = root});
    for (const fs::path& folder : {root, FreshDirectory("elsewhere")}) {
      ASSERT_OK(WriteRoidbFile(folder / "a.roidb", survey.usable));
      const TrainingData saved =
          LoadForTraining({.data = folder / "a.roidb"}).value();
      EXPECT_EQ(Fingerprint(saved.train), Fingerprint(Train().value().train));
      EXPECT_EQ(Fingerprint(saved.val), Fingerprint(Train().value().val));
    }
  }
  const fs::path moved = FreshDirectory("moved") / "set";
  fs::rename(root, moved);
  EXPECT_EQ(
      LoadForTraining({.data = moved / "a.roidb"}).value().val.images(0).path(),
      moved / "val/11.jpg");
}

// Never write this file again: every later version must open it.
TEST_F(FormatsTest, OpensAStoredRoidbOfVersion1) {
  const fs::path stored = "data/testdata/version1.roidb";
  const TrainingData data = LoadForTraining({.data = stored}).value();
  EXPECT_EQ(ClassNames(data.train), Names{"cat"});
  EXPECT_EQ(Ids(data.val), "b");
  const roidb::Object& cat = data.train.images(0).objects(0);
  EXPECT_EQ(CornersOf(cat.box()), (Corners{1, 0.5, 4, 3}));
  EXPECT_EQ(cat.mask().polygons(0).points_size(), 6);
  EXPECT_THAT(cat.keypoints(), testing::ElementsAre(2, 1, 2));
  EXPECT_EQ(cat.track(), 5);
  EXPECT_EQ(ReadImage(data.train.images(0)).value().rgb[0], 200);

  std::string bytes = ReadFile(stored).value();
  for (size_t size = 0; size < bytes.size();
       size += bytes.size() - size > 4 ? 1 + size / 16 : 1) {
    EXPECT_ERROR(ReadRoidbFile(Put(root / "a.roidb", bytes.substr(0, size))),
                 "damaged");
  }
  bytes.back() = 2;
  EXPECT_ERROR(ReadRoidbFile(Put(root / "a.roidb", bytes)),
               "has format version 2");
}

const Problem& ProblemThatSays(const Survey& survey, std::string_view text) {
  static const Problem none;
  for (const auto& [split, problem] : survey.problems) {
    if (absl::StrContains(problem.summary, text)) return problem;
  }
  ADD_FAILURE() << "no problem says " << text;
  return none;
}

TEST_F(FormatsTest, ASurveyCountsEachImageOnceAndFindsCopies) {
  for (int i = 1; i <= 4; ++i) {
    Put(root / absl::StrCat(i, ".xml"),
        VocFile("", VocObject("cat") + VocObject(i == 1 ? "cat" : "dog")));
    Put(root / absl::StrCat(i, ".jpg"), FlatImage(i == 4 ? 2 : i));
  }
  Put(root / "ImageSets/train.txt", "1\n2");
  Put(root / "ImageSets/val.txt", "3");
  Put(root / "ImageSets/trainval.txt", "1\n2\n3");
  Put(root / "ImageSets/test.txt", "4");
  const Survey survey = SurveyDataset({.data = root});
  EXPECT_EQ(survey.counts.images, 4);
  EXPECT_EQ(survey.counts.classes,
            (std::map<std::string, int64_t>{{"cat", 5}, {"dog", 3}}));
  EXPECT_EQ(survey.splits.back().counts.objects, 6);
  EXPECT_EQ(survey.problems.size(), 2);
  EXPECT_EQ(ProblemThatSays(survey, "1 box with the class and corners")
                .cases.at(0)
                .name,
            root / "1.jpg");
  EXPECT_EQ(ProblemThatSays(survey, "1 image in more than one split")
                .cases.at(0)
                .name,
            root / "2.jpg");
  EXPECT_TRUE(survey.training.has_value());
}

TEST_F(FormatsTest, ASurveyGoesOnPastFatalProblems) {
  AddYolo(1, 9, "labels", "images");
  for (int i = 1; i <= 6; ++i)
    fs::remove(root / "images" / absl::StrCat(i, ".jpg"));
  Put(root / "labels/8.txt", "0 0.5");
  Put(root / "labels/9.txt", "x");
  const Survey survey = SurveyDataset({.data = root});
  EXPECT_FALSE(survey.training.has_value());
  EXPECT_EQ(survey.counts.images, 9);
  EXPECT_EQ(survey.counts.objects, 7);
  EXPECT_EQ(
      ProblemThatSays(survey, "6 of 9 images cannot be used").cases.size(), 6);
  EXPECT_EQ(ProblemThatSays(survey, "2 annotation files").cases.at(1).name,
            root / "labels/9.txt");
  EXPECT_TRUE(
      ProblemThatSays(SurveyDataset({.data = root / "none"}), "cannot open")
          .fatal);
}

}  // namespace

}  // namespace frcnn
