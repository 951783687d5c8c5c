#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "frcnn/base/random.h"
#include "frcnn/data/coco.h"
#include "frcnn/data/coco_results.h"
#include "frcnn/data/keypoints.h"
#include "frcnn/data/proposals.h"
#include "frcnn/data/records.h"
#include "frcnn/data/rle.h"
#include "frcnn/data/testing.h"
#include "frcnn/data/voc.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

absl::StatusOr<VocSet> Voc(std::string_view xml,
                           const ReadOptions& options = {}) {
  return ReadVoc(std::vector{Put(FreshDirectory() / "007.xml", xml)}, options);
}

absl::StatusOr<roidb::Roidb> Coco(std::string_view json) {
  Names notes;
  return ReadCoco(Put(FreshDirectory() / "a.json", json), notes);
}

Corners FirstBox(const roidb::Roidb& roidb) {
  return CornersOf(roidb.images(0).objects(0).box());
}

TEST(VocTest, ReadsUntidyFiles) {
  const VocSet set =
      Voc("\uFEFF<annotation>\r\n<object><bndbox><ymax>15</ymax><xmin> 11.5 "
          "</xmin>"
          "<xmax>20</xmax><ymin>6</ymin></bndbox><difficult/><name>\r\n "
          "猫\u00A0</name>"
          "<part><name>ear</name></part></object>\r\n"
          "<object><difficult>1</difficult><name>a &amp; "
          "b</name><bndbox><xmin>1</xmin>"
          "<ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></object>"
          "<size><height>30.0</height><width>40</width></size></annotation>")
          .value();
  const roidb::Image& image = set.roidb.images(0);
  EXPECT_EQ(ClassNames(set.roidb), (Names{"a & b", "猫"}));
  EXPECT_EQ(FirstBox(set.roidb), (Corners{10.5, 5, 20, 15}));
  EXPECT_EQ(image.id().text(), "007");
  EXPECT_EQ(image.height(), 30);
  EXPECT_EQ(image.objects(0).label(), 2);
  EXPECT_FALSE(image.objects(0).difficult());
  EXPECT_TRUE(image.objects(1).difficult());
}

TEST(OriginalDefectTest, VocBoxesFromZeroDoNotWrap) {
  const std::string from_one = VocFile("a", VocObject("cat", {1, 6, 40, 15}));
  const VocSet from_zero =
      Voc(VocFile("a", VocObject("cat", {0, 5, 39, 14}))).value();
  EXPECT_EQ(from_zero.origin, 0);
  EXPECT_EQ(FirstBox(from_zero.roidb), (Corners{0, 5, 40, 15}));
  EXPECT_EQ(FirstBox(Voc(from_one).value().roidb), (Corners{0, 5, 40, 15}));
  EXPECT_EQ(FirstBox(Voc(from_one, {.voc_origin = 0}).value().roidb),
            (Corners{1, 6, 41, 16}));
}

TEST(VocTest, AsksAboutNamesThatDifferByCase) {
  const std::string xml =
      VocFile("a", VocObject("Кот") + VocObject("кот") + VocObject("кот"));
  EXPECT_ERROR(Voc(xml), "--class_case=merge");
  const roidb::Roidb merged =
      Voc(xml, {.class_case = ClassCase::kMerge}).value().roidb;
  EXPECT_EQ(ClassNames(merged), Names{"кот"});
  EXPECT_EQ(merged.images(0).objects(0).label(), 1);
  EXPECT_EQ(
      ClassNames(Voc(xml, {.class_case = ClassCase::kKeep}).value().roidb),
      (Names{"Кот", "кот"}));
}

TEST(VocTest, NamesWhatIsWrong) {
  const std::string good = VocFile("a", VocObject("cat"));
  EXPECT_ERROR(Voc("<annotation>\n<object>\n</annotation>"),
               "007.xml (not valid XML at line 3");
  EXPECT_ERROR(Voc(absl::StrReplaceAll(good, {{">11<", ">11,5<"}})),
               "object 1: <xmin> is \"11,5\"");
  EXPECT_ERROR(Voc(absl::StrReplaceAll(good, {{">11<", ">nan<"}})),
               "not a number");
  EXPECT_ERROR(Voc(VocFile("a", VocObject("caf\xE9"))), "not UTF-8");
  EXPECT_ERROR(Voc("<annotations/>"), "its root is <annotations>");
  std::string nested;
  for (int i = 0; i < 63; ++i) nested = absl::StrCat("<a>", nested, "</a>");
  EXPECT_OK(Voc(VocFile("a", nested)));
  EXPECT_ERROR(Voc(VocFile("a", "<a>" + nested + "</a>")), "64 levels");
}

TEST(CocoTest, ReadsEveryKindOfLabel) {
  const roidb::Roidb roidb =
      Coco(
          "\uFEFF" +
          CocoJson(
              R"({"id": 20180000001, "file_name": "b.jpg", "width": "50", "height": 40}, {"id": 0, "license": null})",
              R"({"image_id": 0, "category_id": 90, "bbox": [1.5, 2, 10, 20], "area": 77,
          "segmentation": [[1, 2, 3, 4, 5, 9], [0, 0, 1, 1, 2, 0]], "keypoints": [4, 5, 2, 0, 0, 0]},
         {"image_id": "20180000001", "category_id": 0, "bbox": [0, 0, 3, 4], "iscrowd": true,
          "segmentation": {"size": [40, 50], "counts": [405, 25, 15, 25, 18, 3, 1309, 2, 198]}},
         {"image_id": 20180000001, "category_id": 0.0,
          "segmentation": {"counts": "e<i0?03ZO[X1OYmN", "size": [40, 50]}})",
              R"({"id": 90, "name": " dog ", "keypoints": ["nose", "tail"], "skeleton": [[1, 2]]},
         {"id": 0, "name": "\u732b"})"))
          .value();
  EXPECT_EQ(ClassNames(roidb), (Names{"dog", "猫"}));
  EXPECT_EQ(roidb.categories(0).keypoint_names(1), "tail");
  EXPECT_EQ(roidb.categories(0).skeleton(0), 0);

  const roidb::Object& dog = roidb.images(0).objects(0);
  EXPECT_EQ(CornersOf(dog.box()), (Corners{1.5, 2, 11.5, 22}));
  EXPECT_EQ(dog.area(), 77);
  EXPECT_EQ(dog.mask().polygons_size(), 2);
  EXPECT_EQ(dog.mask().polygons(0).points(5), 9);
  EXPECT_EQ(dog.keypoints(1), 5);

  const roidb::Image& image = roidb.images(1);
  EXPECT_EQ(image.id().number(), 20180000001);
  EXPECT_EQ(image.width(), 50);
  EXPECT_TRUE(image.objects(0).crowd());
  EXPECT_EQ(image.objects(0).area(), 12);
  EXPECT_EQ(image.objects(1).label(), 2);
  // The string, its runs and its extent are pycocotools'.
  EXPECT_EQ(image.objects(1).mask().SerializeAsString(),
            image.objects(0).mask().SerializeAsString());
  EXPECT_EQ(CornersOf(image.objects(1).box()), (Corners{10, 0, 46, 30}));
}

TEST(CocoTest, ReadsPoseTrack) {
  const roidb::Roidb roidb =
      Coco(
          CocoJson(
              R"({"id": 10010000007, "frame_id": 10010000007, "vid_id": "001", "file_name": "images/001/000007.jpg",
          "ignore_regions_x": [[1, 2, 3], []], "ignore_regions_y": [[4, 5, 6], []]},
         {"id": 10010000008, "frame_id": 10010000009, "vid_id": "001", "is_labeled": false})",
              R"({"image_id": 10010000007, "category_id": 1, "track_id": 3, "bbox_head": [1, 2, 3, 4], "scores": [],
          "keypoints": [4, 5, 1, 0, 0, 0, 9, 7, 1]},
         {"image_id": 10010000007, "category_id": 1, "track_id": 4, "keypoints": [0, 0, 0, 0, 0, 0, 0, 0, 0]})",
              R"({"id": 1, "keypoints": ["a", "b", "c"], "sigmas": [0.1, 0.2, 0.3]})"))
          .value();
  const roidb::Image& image = roidb.images(0);
  EXPECT_EQ(image.sequence(), "001");
  EXPECT_EQ(image.frame(), 0);
  EXPECT_FALSE(image.unlabelled());
  ASSERT_EQ(image.ignore_regions_size(), 1);
  EXPECT_EQ(image.ignore_regions(0).points(3), 5);
  EXPECT_EQ(roidb.images(1).frame(), 2);
  EXPECT_TRUE(roidb.images(1).unlabelled());
  ASSERT_EQ(image.objects_size(), 1);
  const roidb::Object& person = image.objects(0);
  EXPECT_EQ(person.track(), 3);
  EXPECT_EQ(CornersOf(person.head_box()), (Corners{1, 2, 4, 6}));
  EXPECT_EQ(CornersOf(person.box()), (Corners{4, 5, 9, 7}));
  EXPECT_EQ(CountLabelledKeypoints(person), 2);
  EXPECT_EQ(roidb.categories(0).keypoint_sigmas(2), 0.3);
}

TEST(CocoTest, NamesWhatIsWrong) {
  const auto with = [](std::string_view fields) {
    return Coco(CocoJson(R"({"id": 1})",
                         absl::StrCat(R"({"image_id": 1, )", fields, "}")));
  };
  EXPECT_ERROR(with(R"("category_id": 2, "bbox": [1, 2, 3, 4])"),
               "category_id 2");
  EXPECT_ERROR(with(R"("category_id": 1, "bbox": [1, 2, 3])"),
               "a.json, line 2");
  EXPECT_ERROR(with(R"("category_id": 1, "bbox": [1, 2, 3, NaN])"), "not NaN");
  EXPECT_ERROR(with(R"("category_id": 1)"), "has no \"bbox\"");
  EXPECT_ERROR(with("\"x\": " + std::string(62, '[') + std::string(62, ']')),
               "64 levels");
  EXPECT_ERROR(with("\"x\": " + std::string(61, '[') + std::string(61, ']')),
               "has no \"category_id\"");
  EXPECT_ERROR(Coco(CocoJson(R"({"id": 1}, {"id": 1})", "")),
               "two images have the id 1");
  EXPECT_ERROR(Coco("[]"), "expected COCO labels");
  EXPECT_ERROR(DecodeRunLengths("e"), "cut short");
  EXPECT_ERROR(DecodeRunLengths("O"), "-1 pixels");
}

TEST(CocoTest, ReadsLongFilesInOrderAndFindsTheirErrors) {
  constexpr int kCount = 3000;
  std::string annotations;
  for (int i = 0; i < kCount; ++i) {
    absl::StrAppend(
        &annotations, i > 0 ? ",\n" : "",
        R"({"x": ["\"}],{\\", {"annotations": [{}]}], "image_id": 1, "category_id": 1, "bbox": [)",
        i, ", 2, 3, 4]}");
  }
  const std::string json =
      CocoJson(R"({"id": 1, "annotations": [0]})", annotations);
  const roidb::Image image = Coco(json).value().images(0);
  ASSERT_EQ(image.objects_size(), kCount);
  for (int i = 0; i < kCount; ++i) ASSERT_EQ(image.objects(i).box().x1(), i);
  EXPECT_ERROR(Coco(absl::StrReplaceAll(json, {{"[2500,", "[x,"}})),
               "line 2502,");
  EXPECT_ERROR(Coco(absl::StrReplaceAll(json, {{"\"cat\"", "[]"}})),
               "line 3002,");
}

TEST(CocoTest, RefusesEveryTruncation) {
  const std::string json =
      CocoJson(R"({"id": 1, "x": {"y": [{}]}})",
               R"({"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4]})");
  ASSERT_OK(Coco(json));
  for (size_t size = 0; size < json.size(); ++size)
    EXPECT_ERROR(Coco(json.substr(0, size)), "a.json") << size;
}

TEST(CocoResultsTest, RoundTripWithIdsAsGiven) {
  const roidb::Roidb truth =
      Coco(
          CocoJson(
              R"({"id": 123456789012345678901234567890}, {"id": "a\"b"}, {"id": 7})",
              "", R"({"id": 0, "name": "cat"}, {"id": "d", "name": "dog"})"))
          .value();
  std::vector<std::vector<roidb::Object>> detections(3);
  for (int i = 1; i <= 2; ++i) {
    roidb::Object& object = detections[i].emplace_back();
    object.set_label(i);
    object.set_score(1.0 / 3);
    *object.mutable_box() = MakeBox(1.5, 2, 10, 20);
  }
  const fs::path path = FreshDirectory() / "results.json";
  ASSERT_OK(WriteCocoResults(path, truth, detections));
  EXPECT_EQ(ReadFile(path).value(), R"([
{"image_id":"a\"b","category_id":0,"bbox":[1.5,2,8.5,18],"score":0.3333333333333333},
{"image_id":123456789012345678901234567890,"category_id":"d","bbox":[1.5,2,8.5,18],"score":0.3333333333333333}
]
)");
  const auto read = ReadCocoResults(path, truth).value();
  EXPECT_TRUE(read[0].empty());
  detections[2][0].set_area(8.5 * 18);
  EXPECT_EQ(read[2].at(0).SerializeAsString(),
            detections[2][0].SerializeAsString());
}

TEST(CocoResultsTest, CarryMasksAndKeypoints) {
  const roidb::Roidb truth = Coco(CocoJson(R"({"id": 1})", "")).value();
  const fs::path path = Put(FreshDirectory() / "r.json", R"([
    {"image_id": 1, "category_id": 1, "score": 1, "segmentation": {"size": [40, 50], "counts": "\\11Sm1"}},
    {"image_id": 1, "category_id": 1, "score": 1, "keypoints": [1.1, 2, 0, 5.1, 4, 1], "scores": [0.3, 0.7]}])");
  const auto read = ReadCocoResults(path, truth).value();
  // As pycocotools derives them.
  EXPECT_EQ(CornersOf(read[0].at(0).box()), (Corners{1, 4, 2, 5}));
  EXPECT_EQ(read[0].at(0).area(), 1);
  EXPECT_NEAR(read[0].at(1).box().x1(), 1.1, 1e-6);
  ASSERT_OK(WriteCocoResults(path, truth, read));
  const std::string json = ReadFile(path).value();
  EXPECT_TRUE(absl::StrContains(
      json, R"("segmentation":{"size":[40,50],"counts":"\\11Sm1"})"))
      << json;
  EXPECT_TRUE(absl::StrContains(
      json, R"("keypoints":[1.1,2,0,5.1,4,1],"scores":[0.3,0.7])"))
      << json;
}

TEST(RleTest, EncodesAsPycocotoolsDoesAndRoundTrips) {
  EXPECT_EQ(EncodeRunLengths(
                std::vector<uint32_t>{405, 25, 15, 25, 18, 3, 1309, 2, 198}),
            "e<i0?03ZO[X1OYmN");
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const RandomKey key(seed);
    std::vector<uint32_t> counts(seed % 20);
    for (size_t i = 0; i < counts.size(); ++i)
      counts[i] = key.Bits(2 * i) >> (32 + key.Below(32, 2 * i + 1));
    EXPECT_EQ(DecodeRunLengths(EncodeRunLengths(counts)).value(), counts);
  }
}

TEST(KeypointsTest, FindsFlipPairsInAnySpelling) {
  for (const Names& pair : std::vector<Names>{{"left_ear", "right_ear"},
                                              {"Ear Left", "ear right"},
                                              {"leftear", "rightear"},
                                              {"frontLeftPaw", "frontRightPaw"},
                                              {"L_ear", "R_ear"},
                                              {"LEar", "REar"},
                                              {"lear", "rear"},
                                              {"forelegL4", "forelegR4"},
                                              {"ear.l", "ear.r"},
                                              {"paw_l_front", "paw_r_front"},
                                              {"Lt_ear", "Rt_ear"},
                                              {"左耳", "右耳"}}) {
    EXPECT_EQ(FlipPermutation(Names{pair[1], "bright_tail", pair[0]}),
              (std::vector{2, 1, 0}))
        << pair[0];
  }
  EXPECT_EQ(FlipPermutation(Names{"nose", "tail"}), std::nullopt);
  EXPECT_EQ(FlipPermutation(Names{"palm", "parm"}), std::nullopt);
  EXPECT_EQ(FlipPermutation(Names{"left_ear", "right_ear", "left_paw"}),
            std::nullopt);
}

TEST(CocoResultsTest, TreatUnknownIdsAsPycocotoolsDoes) {
  const roidb::Roidb truth = Voc(VocFile("a", VocObject("cat"))).value().roidb;
  const auto read = [&](std::string_view first, std::string_view second) {
    const char* rest = R"(, "bbox": [1, 2, 3, 4], "score": 1})";
    return ReadCocoResults(
        Put(FreshDirectory() / "r.json",
            absl::StrCat("[{", first, rest, ",{", second, rest, "]")),
        truth);
  };
  const char* known = R"("image_id": "007", "category_id": 1)";
  const char* other_class = R"("image_id": 7, "category_id": 5)";
  EXPECT_EQ(read(known, other_class).value()[0].size(), 1);
  EXPECT_ERROR(read(other_class, other_class), "such as 5");
  EXPECT_ERROR(read(known, R"("image_id": 8, "category_id": 1)"), "image 8");
}

// Images of 40 x 30 with these ids, each with an object at (0, 0, 10, 10).
roidb::Roidb Split(const std::string& folder, const std::vector<int>& ids) {
  roidb::Roidb roidb;
  roidb.add_categories()->mutable_id()->set_number(0);
  for (const int id : ids) {
    roidb::Image& image = *roidb.add_images();
    image.mutable_id()->set_number(id);
    image.set_path(absl::StrCat(folder, "/", id));
    image.set_width(40);
    image.set_height(30);
    image.add_objects()->set_label(1);
    *image.mutable_objects(0)->mutable_box() = MakeBox(0, 0, 10, 10);
  }
  return roidb;
}

fs::path ProposalsFile() {
  return Put(FreshDirectory() / "proposals.json", R"([
    {"image_id": 1, "category_id": 9, "bbox": [30.1, 20, 50, 50], "score": 0.2},
    {"image_id": 3, "category_id": 0, "bbox": [1, 1, 2, 2], "score": 1},
    {"image_id": 1, "category_id": 0, "bbox": [50, 0, 5, 5], "score": 0.9},
    {"image_id": 99, "category_id": 0, "bbox": [1, 1, 2, 2], "score": 1},
    {"image_id": 1, "category_id": 0, "bbox": [0, 0, 10, 20], "score": 0.7}])");
}

TEST(ProposalsTest, AttachToSeveralSplitsAndRoundTrip) {
  roidb::Roidb train = Split("train", {1, 2});
  roidb::Roidb val = Split("val", {3});
  const std::string without = Fingerprint(train);
  ASSERT_OK(AttachProposals(ProposalsFile(), {&train, &val}));
  const auto floats = [](const auto& list) {
    return std::vector<float>(list.begin(), list.end());
  };
  const roidb::Proposals& first = train.images(0).proposals();
  EXPECT_EQ(floats(first.boxes()),
            (std::vector<float>{0, 0, 10, 20, 30.1f, 20, 40, 30}));
  EXPECT_EQ(floats(first.scores()), (std::vector<float>{0.7f, 0.2f}));
  EXPECT_EQ(floats(first.max_overlaps()), (std::vector<float>{0.5f, 0}));
  EXPECT_EQ(floats(first.max_labels()), (std::vector<float>{1, 0}));
  EXPECT_EQ(train.images(1).proposals().boxes_size(), 0);
  EXPECT_EQ(val.images(0).proposals().boxes_size(), 4);
  EXPECT_NE(Fingerprint(train), without);

  const fs::path path = FreshDirectory("out") / "saved.json";
  ASSERT_OK(WriteProposals(path, train));
  roidb::Roidb again = Split("train", {1, 2});
  ASSERT_OK(AttachProposals(path, {&again}));
  EXPECT_EQ(Fingerprint(again), Fingerprint(train));
  SetProposals(
      ReadCocoResults(ProposalsFile(), Split("all", {1, 3, 99})).value()[0],
      *again.mutable_images(0));
  EXPECT_EQ(floats(again.images(0).proposals().scores()),
            (std::vector<float>{0.7f}));
}

TEST(ProposalsTest, RefuseAFileForOtherImages) {
  roidb::Roidb train = Split("train", {1});
  roidb::Roidb other = Split("val", {4});
  roidb::Roidb clashing = Split("val", {1});
  EXPECT_ERROR(AttachProposals(ProposalsFile(), {&train, &other}),
               "split that has val/4");
  EXPECT_ERROR(AttachProposals(ProposalsFile(), {&train, &clashing}),
               "both train/1 and val/1");
  EXPECT_ERROR(
      AttachProposals(Put(FreshDirectory() / "none.json", "[]"), {&train}),
      "no proposals");
  EXPECT_FALSE(train.images(0).has_proposals());
}

TEST(RecordsTest, RelabelsByName) {
  std::vector<roidb::Object> objects(3);
  for (int i = 0; i < 3; ++i) objects[i].set_label(i + 1);
  Relabel(MatchClasses(Names{"a", "b", "c"}, Names{"c", "x", "a"}), objects);
  ASSERT_EQ(objects.size(), 2);
  EXPECT_EQ(objects[0].label(), 3);
  EXPECT_EQ(objects[1].label(), 1);
}

}  // namespace
}  // namespace frcnn
