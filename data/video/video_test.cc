#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frcnn/base/file.h"
#include "frcnn/base/random.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/image.h"
#include "frcnn/data/records.h"
#include "frcnn/data/video/container.h"
#include "frcnn/data/video/frame_sink.h"
#include "frcnn/data/video/frame_source.h"
#include "frcnn/data/video/mot.h"
#include "frcnn/data/video/mot_text.h"
#include "frcnn/data/video/track_results.h"
#include "frcnn/data/video/track_writer.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

fs::path Put(const fs::path& path, std::string_view text = "") {
  EXPECT_OK(WriteFile(path, text));
  return path;
}

std::string Rewritten(std::string_view text) {
  std::string lines;
  const std::vector<MotRow> rows = ParseMot(text).value();
  for (const MotRow& row : rows)
    lines += MotLine(row.frame, MotObject(row), row.label > 0);
  return lines;
}

TEST(MotTextTest, ReadsFilesAsTheyAreSaved) {
  const std::string clean =
      "1,7,10,20.5,30,40,0.9,-1,-1,-1\n2,-1,1,2,3,4,0.5,-1,-1,-1\n";
  for (const std::string_view text : {
           "\xEF\xBB\xBF"
           "1,7,10,20.5,30,40,.9\r\n\r\n2,-1,1,2,3,4,.5",
           "2 -1  1 2 3 4 .5\r1 7 10 20.5 30 40 .9\r",
           "# frame, id\n1;7;10;20.5;30;40;.9;\n;;;\n2;-1;1;2;3;4;.5;\n",
           "\"1\", 7.0,1e1,20.5,30,40,.9,4.4,5,0\n2,-1,1,2,3,4,.5,4,5,0\n",
       }) {
    EXPECT_EQ(Rewritten(text), clean) << text;
  }
  EXPECT_EQ(Rewritten("1,1,1,1,1,1,-1,3,-1,-1"), "1,1,1,1,1,1,1,3,-1,-1\n");
}

TEST(MotTextTest, PixelsCountFromOne) {
  const roidb::Box box = MotObject(ParseMot("1,1,1,3,10,20")->at(0)).box();
  EXPECT_THAT((std::vector{box.x1(), box.y1(), box.x2(), box.y2()}),
              ElementsAre(0, 2, 10, 22));
}

TEST(MotTextTest, NamesTheBadLine) {
  EXPECT_ERROR(ParseMot("frame,id,x,y,w,h"), "line 1: column 1 is \"frame\"");
  EXPECT_ERROR(ParseMot("\n1;1;2,5;1;1;1"), "line 2: column 3 is \"2,5\"");
  EXPECT_ERROR(ParseMot("1,1,nan,1,1,1"), "not a number");
  EXPECT_ERROR(ParseMot("1,1,1,1,1"), "5 columns");
  EXPECT_ERROR(ParseMot("1,1,1,1,1,1,1\n2,1,1,1,1,1"), "the first row has 7");
  EXPECT_ERROR(ParseMot("0,1,1,1,1,1"), "count from 1");
  EXPECT_ERROR(ParseMot("3e9,1,1,1,1,1"), "count from 1 to");
  EXPECT_ERROR(ParseMot("1,0.5,1,1,1,1"), "whole number");
}

absl::StatusOr<roidb::Roidb> ReadSequence(const fs::path& truth) {
  std::vector<std::string> notes;
  return ReadMotSequence(truth, notes);
}

TEST(MotTest, ReadsTheBenchmarksLayout) {
  const fs::path folder = FreshDirectory("street");
  Put(folder / "seqinfo.ini",
      "[Sequence]\r\nimDir=pics\r\nseqLength = 3\r\nimWidth=64\r\n");
  Put(folder / "pics/000001.jpg");
  Put(folder / "pics/000003.jpg");
  // A walker, a reflection and a car.
  const fs::path truth =
      Put(folder / "gt/gt.txt",
          "3,5,1,1,9,9,1,1,1\n3,6,1,1,9,9,0,12,1\n3,7,1,1,9,9,0,3,1\n");
  const roidb::Roidb roidb = ReadSequence(truth).value();
  EXPECT_THAT(ClassNames(roidb), ElementsAre("person"));
  ASSERT_EQ(roidb.images_size(), 3);
  EXPECT_FALSE(fs::exists(roidb.images(1).path()));
  const roidb::Image& last = roidb.images(2);
  EXPECT_EQ(last.path(), folder / "pics/000003.jpg");
  EXPECT_EQ(last.sequence(), "street");
  EXPECT_EQ(last.frame(), 2);
  EXPECT_EQ(last.width(), 64);
  ASSERT_EQ(last.objects_size(), 2);
  EXPECT_EQ(last.objects(0).track(), 5);
  EXPECT_FALSE(last.objects(0).difficult() || last.objects(0).has_score());
  EXPECT_TRUE(last.objects(1).difficult());

  Put(truth, "4,5,1,1,9,9,1,1,1");
  EXPECT_ERROR(ReadSequence(truth), "seqLength=3");
}

TEST(MotTest, ReadsNamedClassesAndFramesFromZero) {
  const fs::path folder = FreshDirectory();
  Put(folder / "gt/labels.txt", "cat\ndog\n");
  Put(folder / "img1/frame_0.png");
  Put(folder / "img1/frame_1.png");
  const fs::path truth = Put(folder / "gt/gt.txt", "1,1,1,1,9,9,1,2,1");
  const roidb::Roidb roidb = ReadSequence(truth).value();
  EXPECT_THAT(ClassNames(roidb), ElementsAre("cat", "dog"));
  ASSERT_EQ(roidb.images_size(), 2);
  EXPECT_EQ(roidb.images(0).path(), folder / "img1/frame_0.png");
  EXPECT_EQ(roidb.images(0).objects(0).label(), 2);

  Put(truth, "1,1,1,1,9,9,1,3,1");
  EXPECT_ERROR(ReadSequence(truth), "names only 2");
}

// Videos "a" and "b" of three frames, whose files count from 1.
roidb::Roidb TwoVideos() {
  roidb::Roidb truth;
  truth.add_categories()->set_name("cat");
  truth.add_categories()->set_name("dog");
  for (const char* name : {"a", "b"}) {
    for (int frame = 0; frame < 3; ++frame) {
      roidb::Image& image = *truth.add_images();
      image.set_sequence(name);
      image.set_frame(frame);
      image.set_path(absl::StrCat(name, "/img1/00000", frame + 1, ".jpg"));
    }
  }
  return truth;
}

// A dog, in the second of `frames` frames.
void WriteTracks(const fs::path& path, const std::string& name,
                 int frames = 3) {
  const roidb::Roidb truth = TwoVideos();
  TrackWriter writer =
      TrackWriter::Create(
          path, {name, {truth.categories().begin(), truth.categories().end()}})
          .value();
  roidb::Object dog = MotObject({.id = 4,
                                 .left = 3,
                                 .top = 5,
                                 .width = 7,
                                 .height = 9,
                                 .score = 0.5,
                                 .label = 2});
  for (const float value : {1, 2, 1}) dog.add_keypoints(value);
  for (int frame = 0; frame < frames; ++frame)
    ASSERT_OK(writer.Add(std::vector(frame == 1 ? 1 : 0, dog)));
  ASSERT_OK(writer.Finish());
}

TEST(TrackFilesTest, BothFormatsReadBack) {
  for (const char* name : {"b.txt", "any.json"}) {
    const fs::path path = FreshDirectory() / name;
    WriteTracks(path, "b");
    ASSERT_TRUE(IsTrackResults(path));
    roidb::Roidb truth = TwoVideos();
    const auto lists = ReadTrackResults(path, truth).value();
    ASSERT_EQ(truth.images_size(), 3);
    EXPECT_EQ(truth.images(0).sequence(), "b");
    EXPECT_TRUE(lists[0].empty() && lists[2].empty());
    EXPECT_EQ(MotLine(2, lists[1].at(0), true), "2,4,3,5,7,9,0.5,2,-1,-1\n");
    EXPECT_EQ(lists[1][0].keypoints_size(),
              path.extension() == ".json" ? 3 : 0);
  }
  EXPECT_FALSE(IsTrackResults(Put(FreshDirectory() / "coco.json", " [{}]")));
}

TEST(TrackFilesTest, ResultsMustFitTheData) {
  const fs::path folder = FreshDirectory();
  roidb::Roidb truth = TwoVideos();
  WriteTracks(folder / "a.txt", "a");
  Put(folder / "readme.txt", "not results");
  EXPECT_ERROR(ReadTrackResults(folder, truth), "no results for b");
  EXPECT_ERROR(ReadTrackResults(folder / "readme.txt", truth), "a, b");
  WriteTracks(folder / "b.json", "b", 2);
  EXPECT_ERROR(ReadTrackResults(folder, truth), "neither by name nor");
  WriteTracks(folder / "b.json", "b");
  EXPECT_EQ(ReadTrackResults(folder, truth)->size(), 6);
  Put(folder / "a.txt", "4,1,1,1,1,1,1,1");
  EXPECT_ERROR(ReadTrackResults(folder, truth), "frame 4, but a has 3 frames");
  Put(folder / "a.txt", "1,1,1,1,1,1");
  EXPECT_ERROR(ReadTrackResults(folder, truth), "eighth column");
  truth.mutable_categories()->RemoveLast();
  Put(folder / "a.txt", "1,1,1,1,1,1,1,3\n1,2,1,1,1,1,1,4");
  EXPECT_ERROR(ReadTrackResults(folder / "a.txt", truth), "several classes");
  Put(folder / "a.txt", "1,1,1,1,1,1,1,3");
  EXPECT_EQ(ReadTrackResults(folder / "a.txt", truth)->at(0).at(0).label(), 1);
}

TEST(TrackFilesTest, AnUnfinishedFileReplacesNothing) {
  const fs::path path = Put(FreshDirectory() / "tracks.txt", "old");
  ASSERT_OK(TrackWriter::Create(path, {})->Add({{roidb::Object()}}));
  EXPECT_EQ(ReadFile(path).value(), "old");
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(path.parent_path())),
            1);
  EXPECT_ERROR(TrackWriter::Create(path.parent_path() / "tracks.csv", {}),
               ".txt");
}

// Noise in the blue, so that every frame takes room in a file.
Pixels Picture(int red, int width = 64) {
  Pixels pixels = {width, 48};
  for (int i = 0; i < width * 48; ++i) {
    pixels.rgb.insert(pixels.rgb.end(),
                      {static_cast<uint8_t>(red), 0,
                       static_cast<uint8_t>(RandomKey(red).Below(64, i))});
  }
  return pixels;
}

// The mean red of each frame.
absl::StatusOr<std::vector<double>> Reds(const fs::path& path) {
  FRCNN_ASSIGN_OR_RETURN(const auto source, FrameSource::Open(path));
  std::vector<double> reds;
  while (true) {
    FRCNN_ASSIGN_OR_RETURN(const std::optional<Pixels> pixels, source->Next());
    if (!pixels) return reds;
    double& red = reds.emplace_back();
    for (size_t i = 0; i < pixels->rgb.size(); i += 3)
      red += 3.0 * pixels->rgb[i] / pixels->rgb.size();
  }
}

std::vector<double> WriteVideo(const fs::path& path) {
  const std::unique_ptr<FrameSink> sink = FrameSink::Create(path, 30).value();
  std::vector<double> reds;
  for (int red = 20; red < 240; red += 10) {
    EXPECT_OK(sink->Add(Picture(red)));
    reds.push_back(red);
  }
  EXPECT_OK(sink->Finish());
  return reds;
}

TEST(FramesTest, VideosAndFoldersReadBack) {
  for (const char* name : {"a 100%d.mp4", "b.avi", "c.MKV", "d.mov", "e"}) {
    const fs::path path = FreshDirectory() / name;
    const std::vector<double> reds = WriteVideo(path);
    EXPECT_THAT(Reds(path).value(),
                testing::Pointwise(testing::DoubleNear(5), reds))
        << name;
  }
}

TEST(FramesTest, SaysWhenAVideoCannotBeDecoded) {
  const fs::path folder = FreshDirectory();
  EXPECT_ERROR(Reds(folder / "none.mp4"), "there is no file");
  EXPECT_ERROR(Reds(Put(folder / "empty.mp4")), "cannot decode");
  EXPECT_ERROR(Reds(Put(folder / "det.txt", std::string(9000, '1'))),
               "cannot decode");
  for (const char* name : {"cut.mp4", "cut.avi", "cut.mkv"}) {
    WriteVideo(folder / name);
    EXPECT_EQ(IsWholeContainer(folder / name), name != std::string("cut.avi"));
    fs::resize_file(folder / name, fs::file_size(folder / name) * 2 / 3);
    EXPECT_ERROR(Reds(folder / name), "cut short");
    EXPECT_FALSE(IsWholeContainer(folder / name));
  }
}

TEST(FramesTest, AFolderIsReadInOrderOfNumberAndMustBeWhole) {
  const fs::path folder = FreshDirectory();
  EXPECT_ERROR(Reds(folder), "no pictures");
  for (const int number : {8, 9, 10, 11})
    ASSERT_OK(WriteImage(folder / absl::StrCat("f", number, ".png"),
                         Picture(number)));
  EXPECT_THAT(Reds(folder).value(),
              testing::Pointwise(testing::DoubleNear(1e-6), {8, 9, 10, 11}));
  ASSERT_OK(WriteImage(folder / "f12.png", Picture(0, 32)));
  EXPECT_ERROR(Reds(folder), "f12.png is 32x48");
  Put(folder / "f15.png");
  EXPECT_ERROR(Reds(folder),
               "2 frames are missing between f12.png and f15.png");
  fs::rename(folder / "f15.png", folder / "g1.png");
  EXPECT_ERROR(Reds(folder), "more than one video");
}

}  // namespace

}  // namespace frcnn
