#include "frcnn/data/dataset.h"

#include <set>

#include "absl/strings/str_join.h"
#include "frcnn/data/testing.h"
#include "frcnn/data/validate.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

class DatasetTest : public testing::Test {
 protected:
  // Images `first` to `last`, each with one cat.
  void AddVoc(int first, int last, const fs::path& labels = "Annotations",
              const fs::path& images = "JPEGImages") {
    for (int i = first; i <= last; ++i) {
      Put(root / labels / absl::StrCat(i, ".xml"),
          VocFile(absl::StrCat(i, ".jpg"), VocObject("cat")));
      Put(root / images / absl::StrCat(i, ".jpg"), FlatImage(i));
    }
  }

  void AddList(const std::string& split, std::string_view text) {
    Put(root / "ImageSets/Main" / (split + ".txt"), text);
  }

  // One image, with one object for each of `boxes`.
  static std::string OneImage(
      std::string_view file_name, const Names& boxes = {"[1, 2, 3, 4]"},
      std::string_view categories = R"({"id": 1, "name": "cat"})") {
    Names annotations;
    for (const std::string& box : boxes)
      annotations.push_back(R"({"image_id": 1, "category_id": 1, "bbox": )" +
                            box + "}");
    return CocoJson(
        absl::StrCat(R"({"id": 1, "width": 40, "height": 30, "file_name": ")",
                     file_name, "\"}"),
        absl::StrJoin(annotations, ","), categories);
  }

  absl::StatusOr<TrainingData> Train(const std::string& split = "",
                                     const std::string& val_split = "") const {
    return LoadForTraining(
        {.data = root, .split = split, .val_split = val_split});
  }

  absl::StatusOr<ScoringData> Score(const std::string& split = "") const {
    return LoadForScoring({.data = root, .split = split});
  }

  const fs::path root = FreshDirectory("above/the/set");
};

TEST_F(DatasetTest, UsesTheSetsOwnSplits) {
  AddVoc(1, 5);
  AddList("train", "\uFEFF1\r\n2.jpg \r\n\r\n9\r\n");
  AddList("val", "3");
  AddList("trainval", "1\n2\n3\n");
  AddList("test", "4\n5\n");
  AddList("cat_train", "1  1\n2 -1\n");
  const TrainingData usual = Train().value();
  EXPECT_EQ(Ids(usual.train), "1 2");
  EXPECT_EQ(Ids(usual.val), "3");
  EXPECT_TRUE(
      Says(usual.notes, "1 name in train.txt with no annotation file: 9"));
  EXPECT_EQ(Ids(Score().value().roidb), "3");
  EXPECT_EQ(Ids(Train("trainval").value().val), "4 5");
  EXPECT_ERROR(Train("dev"), "it has test, train, trainval, val");
  fs::remove(root / "ImageSets/Main/test.txt");
  EXPECT_TRUE(
      Says(Train("trainval").value().notes,
           "Training on 2 images, and validating on a held-out fifth: 1"));
}

TEST_F(DatasetTest, SharesImagesOnlyOnRequest) {
  AddVoc(1, 4);
  Put(root / "JPEGImages/2.jpg", FlatImage(4));
  AddList("train", "1\n2\n3");
  AddList("val", "4");
  const TrainingData usual = Train().value();
  EXPECT_EQ(Ids(usual.train), "1 3");
  EXPECT_TRUE(Says(usual.notes, "that validation has too: 2.jpg"));
  const TrainingData same = Train("train", "train").value();
  EXPECT_EQ(Ids(same.train), Ids(same.val));
  EXPECT_TRUE(Says(same.notes, "includes 3 images used for training"));
  AddList("val", "1\n2\n3");
  EXPECT_TRUE(Says(Train().value().notes, "held-out fifth"));
}

TEST_F(DatasetTest, HoldsOutASeededFifthAndKeepsCopiesTogether) {
  AddVoc(1, 20, ".", ".");
  for (int i = 11; i <= 20; ++i)
    Put(root / absl::StrCat(i, ".jpg"), FlatImage(i - 10));
  std::set<std::string> draws;
  for (uint64_t seed = 0; seed < 5; ++seed) {
    const TrainingData data =
        LoadForTraining({.data = root, .seed = seed}).value();
    EXPECT_EQ(data.train.images_size(), 16);
    EXPECT_EQ(data.val.images_size(), 4);
    for (const roidb::Image& image : data.val.images()) {
      for (const roidb::Image& other : data.train.images())
        EXPECT_NE(image.content_hash(), other.content_hash());
    }
    EXPECT_EQ(
        Ids(LoadForScoring({.data = root, .split = "held_out", .seed = seed})
                .value()
                .roidb),
        Ids(data.val));
    draws.insert(Ids(data.val));
  }
  EXPECT_GT(draws.size(), 2);
  EXPECT_EQ(Score().value().roidb.images_size(), 20);
}

TEST_F(DatasetTest, TakesSplitsFromFolders) {
  AddVoc(1, 2, "train", "train");
  AddVoc(1, 1, "valid/labels", "valid/images");
  Put(root / "valid/images/1.jpg", FlatImage(9));
  const TrainingData data = Train().value();
  EXPECT_EQ(data.train.images(0).path(), root / "train/1.jpg");
  EXPECT_EQ(data.val.images(0).path(), root / "valid/images/1.jpg");
  fs::remove(root / "valid/images/1.jpg");
  EXPECT_ERROR(Train(), "1.jpg (not found)");
}

TEST_F(DatasetTest, MatchesCocoClassesByNameAndKeepsTheirIds) {
  Put(root / "annotations/instances_train2017.json",
      OneImage(
          "a.jpg", {"[1, 2, 3, 4]"},
          R"({"id": 0, "name": "cat"}, {"id": 5, "name": "dog"}, {"id": 1, "name": "cat"})"));
  Put(root / "annotations/person_keypoints_train2017.json",
      OneImage("none.jpg"));
  Put(root / "annotations/instances_val2017.json",
      CocoJson(
          R"({"id": 1, "file_name": "a.jpg"})",
          R"({"image_id": 1, "category_id": 5, "bbox": [1, 2, 3, 4]}, {"image_id": 1, "category_id": 2, "bbox": [1, 2, 3, 4]})",
          R"({"id": 5, "name": "cat"}, {"id": 2, "name": "owl"})"));
  Put(root / "train2017/a.jpg", FlatImage(1));
  Put(root / "val2017/a.jpg", FlatImage(2));
  const TrainingData data = Train().value();
  EXPECT_EQ(ClassNames(data.train), (Names{"dog", "cat", "owl"}));
  EXPECT_EQ(ClassNames(data.val), ClassNames(data.train));
  EXPECT_EQ(data.train.images(0).objects(0).label(), 2);
  EXPECT_EQ(data.val.images(0).objects(0).label(), 2);
  EXPECT_EQ(data.train.categories(1).id().number(), 1);
  EXPECT_EQ(data.val.categories(1).id().number(), 5);
  EXPECT_NE(data.val.categories(0).id().number(), 5);
  EXPECT_TRUE(Says(data.notes, "no training example: owl"));

  const TrainingData by_file =
      LoadForTraining({.data = root / "annotations/instances_train2017.json",
                       .val = root / "annotations/instances_val2017.json"})
          .value();
  EXPECT_EQ(by_file.val.images(0).path(), root / "val2017/a.jpg");
  EXPECT_EQ(Fingerprint(by_file.train), Fingerprint(data.train));
}

TEST_F(DatasetTest, FindsImagesUnderOtherMachinesPaths) {
  Put(root / "labels.json", OneImage(R"(C:\\Users\\me\\a.b.JPG)"));
  Put(root / "masks/a.b.png", FlatImage(1, ".png"));
  EXPECT_ERROR(Score(), "not found");
  Put(root / "monday/a.b.jpg", FlatImage(1));
  EXPECT_EQ(Score().value().roidb.images(0).path(), root / "monday/a.b.jpg");
  Put(root / "tuesday/a.b.jpg", FlatImage(2));
  EXPECT_ERROR(Score(), (root / "monday/a.b.jpg or ").string() +
                            (root / "tuesday/a.b.jpg").string());
  Put(root / "labels.json", OneImage("/home/me/tuesday/a.b.jpg"));
  EXPECT_EQ(Score().value().roidb.images(0).path(), root / "tuesday/a.b.jpg");
}

TEST_F(DatasetTest, PrefersTheImageNamedLikeItsVocFile) {
  AddVoc(1, 2);
  Put(root / "Annotations/1.xml", VocFile("2.jpg", VocObject("cat")));
  EXPECT_EQ(Score().value().roidb.images(0).path(), root / "JPEGImages/1.jpg");
}

TEST_F(DatasetTest, RepairsBoxesUnlessScoringResults) {
  Put(root / "a.jpg", FlatImage(1));
  Names boxes(17, "[1, 2, 3, 4]");
  boxes.insert(boxes.begin(),
               {"[-5, 20, 50, 20]", "[5, 5, 0, 9]",
                R"([1, 2, 3, 4], "segmentation": [[1, 2, 3, 4]])"});
  Put(root / "labels.json", OneImage("a.jpg", boxes));
  const ScoringData repaired = Score().value();
  const roidb::Image& image = repaired.roidb.images(0);
  EXPECT_EQ(image.objects_size(), 19);
  EXPECT_EQ(CornersOf(image.objects(0).box()), (Corners{0, 20, 40, 30}));
  EXPECT_FALSE(image.objects(1).has_mask());
  EXPECT_TRUE(Says(repaired.notes,
                   "Dropped 1 box with no area inside the image: a.jpg"));
  EXPECT_TRUE(Says(repaired.notes, "Clipped 1 box"));

  fs::remove(root / "a.jpg");
  const roidb::Roidb written =
      LoadForScoring({.data = root, .need_images = false}).value().roidb;
  EXPECT_EQ(CountObjects(written), 20);
  EXPECT_EQ(CornersOf(written.images(0).objects(0).box()),
            (Corners{-5, 20, 45, 40}));
}

TEST_F(DatasetTest, ReadsMasksOfEveryKindAndDropsImpossibleOnes) {
  Put(root / "a.jpg", FlatImage(1));
  const auto with = [](std::string_view mask) {
    return absl::StrCat(R"([1, 2, 3, 4], "segmentation": )", mask);
  };
  Put(root / "labels.json",
      OneImage(
          "a.jpg",
          {with("[[1, 2, 4, 2, 4, 6], [1, 2, 3, 4]]"),
           with(R"({"size": [30, 40], "counts": [44, 1, 1155]})"),
           with(R"({"size": [30, 40], "counts": "\\11ST1"}, "iscrowd": 1)"),
           with(R"({"size": [60, 20], "counts": [44, 1, 1155]})"),
           with(R"({"size": [30, 40], "counts": [44, 1]})"),
           with("[[1, 2, 4, 2, 4, 1e300]]")}));
  const ScoringData data = Score().value();
  const auto& objects = data.roidb.images(0).objects();
  ASSERT_EQ(objects.size(), 6);
  EXPECT_EQ(objects[0].mask().polygons_size(), 1);
  EXPECT_EQ(objects[1].mask().runs().counts(2), 1155);
  EXPECT_EQ(objects[2].mask().runs().counts(2), 1155);
  EXPECT_TRUE(objects[2].crowd());
  EXPECT_FALSE(objects[3].has_mask() || objects[4].has_mask() ||
               objects[5].has_mask());
  EXPECT_TRUE(Says(data.notes, "mask from 4 objects and kept the box: a.jpg"));
}

TEST_F(DatasetTest, TakesAnyNumberOfKeypointsButTheSameThroughout) {
  Put(root / "a.jpg", FlatImage(1));
  Put(root / "b.jpg", FlatImage(2));
  const std::string one = R"([1, 2, 3, 4], "keypoints": [2, 3, 2])";
  const std::string two = R"([1, 2, 3, 4], "keypoints": [2, 3, 2, 3, 4, 1])";
  Put(root / "train.json", OneImage("a.jpg", {two}));
  EXPECT_EQ(Score().value().roidb.categories(0).keypoint_names(1), "2");
  Put(root / "train.json", OneImage("a.jpg", {two, one}));
  EXPECT_ERROR(Score(), "a.jpg (1 where cat has 2)");
  Put(root / "train.json",
      OneImage(
          "a.jpg", {two},
          R"({"id": 1, "name": "cat", "keypoints": ["a", "b"], "skeleton": [[1, 3], [2, 1]]})"));
  EXPECT_EQ(Score().value().roidb.categories(0).skeleton_size(), 2);
  Put(root / "val.json",
      OneImage("b.jpg", {two},
               R"({"id": 1, "name": "cat", "keypoints": ["b", "a"]})"));
  EXPECT_ERROR(Train(), "are a, b in one file, but b, a in another");
}

TEST_F(DatasetTest, NamesGapsInVideosAndRepeatedTracks) {
  Put(root / "a.jpg", FlatImage(1));
  Put(root / "b.jpg", FlatImage(2));
  const char* tracked =
      R"({"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "track_id": 5})";
  Put(root / "labels.json",
      CocoJson(R"({"id": 1, "file_name": "a.jpg", "vid_id": "v", "frame_id": 7},
      {"id": 2, "file_name": "b.jpg", "vid_id": "v", "frame_id": 10})",
               absl::StrCat(tracked, ",", tracked)));
  const Names notes = Score().value().notes;
  EXPECT_TRUE(Says(notes, "b.jpg (after 2 missing frames of v)"));
  EXPECT_TRUE(Says(notes, "in its frame twice: a.jpg (track 5)"));
}

TEST_F(DatasetTest, KeepsImagesWithNoObjectAndThousands) {
  AddVoc(1, 2);
  Put(root / "Annotations/1.xml", VocFile("1.jpg", ""));
  Put(root / "Annotations/2.xml",
      VocFile("2.jpg", absl::StrJoin(Names(3000, VocObject("cat")), "")));
  const roidb::Roidb roidb = Score().value().roidb;
  EXPECT_EQ(roidb.images(0).objects_size(), 0);
  EXPECT_EQ(roidb.images(1).objects_size(), 3000);
}

TEST_F(DatasetTest, StopsOnBoxesInAnotherConvention) {
  Put(root / "a.jpg", FlatImage(1));
  const auto score = [&](const Names& boxes) {
    Put(root / "labels.json", OneImage("a.jpg", boxes));
    return Score();
  };
  EXPECT_ERROR(score({"[0.1, 0.2, 0.5, 0.5]"}), "fractions");
  EXPECT_ERROR(score(Names(20, "[20, 10, 35, 25]")), "[x, y, width, height]");
  EXPECT_ERROR(score({"[100, 100, 5, 5]", "[1, 2, 3, 4]"}), "another size");
  fs::remove(root / "labels.json");
  Put(root / "a.xml", VocFile("a.jpg", VocObject("cat", {20, 10, 5, 5})));
  EXPECT_ERROR(Score(), "sizes were given for corners");
}

TEST_F(DatasetTest, LeavesOutUpToFivePercentOfImages) {
  AddVoc(1, 60);
  fs::remove(root / "JPEGImages/1.jpg");
  Put(root / "JPEGImages/2.jpg", FlatImage(2).substr(0, 300));
  Put(root / "JPEGImages/3.jpg", FlatImage(3, ".jpg", 80, 60));
  const ScoringData data = Score().value();
  EXPECT_EQ(data.images_left_out, 3);
  EXPECT_EQ(data.roidb.images_size(), 57);
  EXPECT_TRUE(Says(data.notes, "could not be found: 1.jpg"));
  EXPECT_TRUE(Says(data.notes,
                   "2.jpg (the image is truncated), 3.jpg (it is 80x60, but "
                   "its labels are for 40x30)"));
  fs::remove(root / "JPEGImages/4.jpg");
  EXPECT_ERROR(Score(), "4 of 60 images cannot be used");
}

TEST_F(DatasetTest, DeclaredSizeDecidesRotation) {
  Put(root / "a.jpg", WithOrientation(FlatImage(1), 6));
  const auto width_read = [&](int width, int height) {
    Put(root / "a.xml", VocFile("a.jpg", "", width, height));
    return ReadImage(Score().value().roidb.images(0)).value().width;
  };
  EXPECT_EQ(width_read(40, 30), 40);
  EXPECT_EQ(width_read(30, 40), 30);
  EXPECT_EQ(width_read(0, 0), 30);
}

TEST_F(DatasetTest, FingerprintFollowsContentsNotPlace) {
  AddVoc(1, 3);
  const auto fingerprint = [](const fs::path& path) {
    return Fingerprint(LoadForScoring({.data = path}).value().roidb);
  };
  const std::string original = fingerprint(root);
  const fs::path copy = FreshDirectory("copy");
  fs::copy(root, copy, fs::copy_options::recursive);
  EXPECT_EQ(fingerprint(copy), original);
  Put(copy / "JPEGImages/1.jpg", FlatImage(9));
  EXPECT_NE(fingerprint(copy), original);
  Put(root / "Annotations/1.xml",
      VocFile("1.jpg", VocObject("cat", {11, 6, 20, 16})));
  EXPECT_NE(fingerprint(root), original);
}

TEST_F(DatasetTest, ExplainsWhatItCannotUse) {
  EXPECT_ERROR(LoadForTraining({.data = root / "none"}), "none: No such file");
  Put(root / "labels.csv", "a.jpg,1,2,3,4");
  EXPECT_ERROR(Train(), "found no labels");
  EXPECT_ERROR(LoadForTraining({.data = Put(root / "a.roidb", "text")}),
               "not a saved roidb");
  Put(root / "a.json", OneImage("a.jpg"));
  Put(root / "b.json", OneImage("a.jpg"));
  EXPECT_ERROR(Train(), "found 2 COCO files");
  AddVoc(1, 1);
  EXPECT_ERROR(Train(), "--format=voc");
  EXPECT_ERROR(LoadForTraining({.data = root / "Annotations"}), "at least 2");

  roidb::Roidb crowded;
  roidb::Image& image = *crowded.add_images();
  for (int i = 0; i <= kMaxObjectsPerImage; ++i) image.add_objects();
  EXPECT_ERROR(CheckLimits(crowded), "over the limit of 100000");
}

TEST_F(DatasetTest, DefaultsToTheBuiltInShapes) {
  const ShapesOptions few = {.train_images = 8, .val_images = 5};
  const TrainingData data = LoadForTraining({.shapes = few}).value();
  EXPECT_EQ(data.train.images_size(), 8);
  EXPECT_EQ(
      Fingerprint(
          LoadForScoring({.data = "shapes", .shapes = few}).value().roidb),
      Fingerprint(data.val));
}

}  // namespace
}  // namespace frcnn
