// The eval and track binaries, run as a user runs them.

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "frcnn/base/file.h"
#include "frcnn/trainer/testing/command_fixture.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

using nlohmann::json;
using Commands = CommandFixture;

// A sequence in which one box walks through all its frames. The detections
// score 0.4, and miss frame 5.
void WriteSequence(const std::filesystem::path& folder, int frames,
                   const std::string& picture) {
  std::string truth, detections;
  for (int frame = 1; frame <= frames; ++frame) {
    const std::string box = absl::StrCat(",", frame, ",10,30,40,");
    absl::StrAppend(&truth, frame, ",1", box, "1\n");
    if (frame != 5) absl::StrAppend(&detections, frame, ",-1", box, "0.4\n");
    ASSERT_OK(
        WriteFile(folder / absl::StrCat("img1/", frame, ".png"), picture));
  }
  ASSERT_OK(WriteFile(folder / "gt/gt.txt", truth));
  ASSERT_OK(WriteFile(folder / "det.txt", detections));
}

TEST_F(Commands, TrackThenEval) {
  WriteSequence(home_ / "walk", 10, Read("set/0.png"));
  const auto mota = [&](const std::string& flags) {
    Expect(0, "track --detections=walk/det.txt --out=walk.txt " + flags,
           "Frames: 10");
    Expect(0, "eval --data=walk --results=walk.txt --json=scores.json", "MOTA");
    return json::parse(Read("scores.json"))["tracking"]["MOTA"].get<double>();
  };
  EXPECT_EQ(mota(""), 0);
  EXPECT_EQ(mota("--min_score=0.3"), 1);
  // A miss and a switch.
  EXPECT_EQ(mota("--min_score=0.3 --set=max_gap:0"), 0.8);
  Expect(1, "track --detections=walk/det.txt --out=a.txt --set=max_gab:0",
         "max_gap");
}

TEST_F(Commands, ScoresSayHowManyImagesTheyLeaveOut) {
  WriteSequence(home_ / "walk", 20, Read("set/0.png"));
  Expect(0,
         "train --data=walk --val=walk --preset=faster_rcnn_tiny --steps=1 "
         "--threads=1 --out=run",
         "model_final");
  const std::string eval =
      "eval --data=walk --model=run/model_final.safetensors --threads=1 "
      "--json=scores.json";
  Expect(0, eval, "MOTA");
  EXPECT_FALSE(json::parse(Read("scores.json")).contains("images_left_out"));

  std::filesystem::remove(home_ / "walk/img1/7.png");
  Expect(0, eval, "The scores leave out 1 image that could not be read.");
  const json scores = json::parse(Read("scores.json"));
  EXPECT_EQ(scores["images_left_out"], 1);
  EXPECT_EQ(scores["tracking"]["objects"], 19);
}

}  // namespace

}  // namespace frcnn
