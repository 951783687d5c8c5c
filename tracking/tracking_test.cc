#include <cmath>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frcnn/base/random.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/records.h"
#include "frcnn/tracking/linker.h"
#include "frcnn/tracking/tracker.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

using Frames = Linker::Frames;
using testing::ElementsAre;

constexpr std::string_view kPaper =
    "gate: false max_gap: 0 predict_motion: false min_length: 1 smoothing: 0";

TrackerOptions Options(std::string_view text) {
  TrackerOptions options;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &options));
  return options;
}

// A square of side 10.
roidb::Object At(double x, double score = 1, int label = 1) {
  roidb::Object object;
  *object.mutable_box() = MakeBox(x, 0, x + 10, 10);
  object.set_score(score);
  object.set_label(label);
  return object;
}

// "track@x track@x|..." with a bar between frames.
std::string Text(const Frames& frames) {
  std::vector<std::string> parts;
  for (const std::vector<roidb::Object>& objects : frames) {
    parts.push_back(
        absl::StrJoin(objects, " ", [](std::string* out, const auto& object) {
          absl::StrAppend(out, object.track(), "@", object.box().x1());
        }));
  }
  return absl::StrJoin(parts, "|");
}

std::string Track(std::string_view options, Frames frames,
                  const roidb::Category& posed = {}) {
  Tracker tracker = Tracker::Create(Options(options), posed).value();
  for (std::vector<roidb::Object>& frame : frames)
    EXPECT_OK(tracker.Update(frame));
  return Text(frames);
}

Frames Link(std::string_view options, const Frames& frames) {
  Linker linker = Linker::Create(Options(options)).value();
  Frames linked;
  for (const std::vector<roidb::Object>& frame : frames) {
    const Frames ready = linker.Push(frame).value();
    linked.insert(linked.end(), ready.begin(), ready.end());
  }
  const Frames rest = std::move(linker).Finish();
  linked.insert(linked.end(), rest.begin(), rest.end());
  return linked;
}

TEST(TrackerTest, HungarianMinimisesTheTotalAndGreedyDoesNot) {
  const Frames frames = {{At(0), At(5)}, {At(2), At(-3)}};
  EXPECT_EQ(Track("", frames), "1@0 2@5|2@2 1@-3");
  EXPECT_EQ(Track("matching: GREEDY", frames), "1@0 2@5|1@2 3@-3");
}

TEST(TrackerTest, ThePaperLinksAtAnyCostAndEndsTracksAtGaps) {
  const Frames frames = {{At(0)}, {At(100)}, {}, {At(100)}};
  EXPECT_EQ(Track(kPaper, frames), "1@0|1@100||2@100");
  EXPECT_EQ(Track("", frames), "1@0|2@100||2@100");
}

TEST(TrackerTest, ATrackSurvivesMaxGapFramesIfItHasLastedAsLong) {
  EXPECT_EQ(Track("max_gap: 2",
                  {{At(0)}, {At(0)}, {}, {}, {At(0)}, {}, {}, {}, {At(0)}}),
            "1@0|1@0|||1@0||||2@0");
  EXPECT_EQ(Track("", {{At(0)}, {}, {}, {At(0)}}), "1@0|||2@0");
}

TEST(TrackerTest, MotionKeepsCrossingObjectsApart) {
  Frames frames;
  for (int x = -18; x <= 6; x += 4) frames.push_back({At(x), At(-x)});
  EXPECT_THAT(Track("", frames), testing::EndsWith("1@6 2@-6"));
  EXPECT_THAT(Track("predict_motion: false", frames),
              testing::EndsWith("2@6 1@-6"));
}

TEST(TrackerTest, DoubtfulDetectionsOnlyContinueWhatIsLeft) {
  EXPECT_EQ(Track("min_score: 0.3 start_score: 0.7", {{At(0, 0.5)},
                                                      {At(0, 0.8)},
                                                      {At(0, 0.5), At(3, 0.8)},
                                                      {At(4, 0.5)},
                                                      {At(5, 0.2)}}),
            "|1@0|1@3|1@4|");
  EXPECT_EQ(Track("min_area: 101", {{At(0)}}), "");
}

TEST(TrackerTest, ATrackKeepsToOneClass) {
  EXPECT_EQ(Track(kPaper, {{At(0)}, {At(0, 1, 2)}}), "1@0|2@0");
}

TEST(TrackerTest, AppearanceFollowsObjectsThatTradePlaces) {
  const auto looking = [](double x, float a, float b) {
    roidb::Object object = At(x);
    object.add_appearance(a);
    object.add_appearance(b);
    return object;
  };
  const Frames frames = {{looking(0, 9, 1), looking(50, 0, 1)},
                         {looking(0, 0.1, 3), looking(50, 0.2, 0)}};
  EXPECT_EQ(Track("appearance_weight: 3", frames), "1@0 2@50|2@0 1@50");
  EXPECT_EQ(Track("", frames), "1@0 2@50|1@0 2@50");
}

roidb::Object Posed(double x, const std::vector<float>& keypoints) {
  roidb::Object object = At(x);
  object.mutable_keypoints()->Assign(keypoints.begin(), keypoints.end());
  return object;
}

TEST(CostTest, PoseCostIsTheShareOfJointsThatMoved) {
  const TrackerOptions options = Options("box_weight: 1 pose_weight: 3");
  roidb::Category person;
  for (const char* name : {"head_top", "head_bottom", "hand", "foot"})
    person.add_keypoint_names(name);
  // The head is 9 long, so a joint may move by under 5.
  const Look before(Posed(0, {0, 0, 1, 0, 9, 1, 20, 0, 1, 0, 0, 0}));
  const Look after(Posed(0, {3, 3, 1, 0, 9, 1, 25, 0, 1, 70, 0, 1}));
  EXPECT_DOUBLE_EQ(LinkCost(options, person)(before, after), 0.75 / 3);
  // An eighth of the diagonal allows 1.4.
  EXPECT_DOUBLE_EQ(LinkCost(options, {})(before, after), 0.75 * 2 / 3);
}

TEST(TrackerTest, DropsDoubtfulKeypoints) {
  std::vector frame = {Posed(0, {1, 2, 1, 3, 4, 1})};
  frame[0].add_keypoint_scores(1);
  frame[0].add_keypoint_scores(2);
  ASSERT_OK(
      Tracker::Create(Options("min_keypoint_score: 1.95"))->Update(frame));
  EXPECT_THAT(frame[0].keypoints(), ElementsAre(0, 0, 0, 3, 4, 1));
}

TEST(TrackerTest, RefusesWhatItCannotUse) {
  for (const char* name :
       {"box_weight", "max_cost", "max_gap", "min_length", "smoothing"})
    EXPECT_ERROR(Tracker::Create(Options(absl::StrCat(name, ": -1"))), name);
  std::vector frame = {At(0)};
  EXPECT_ERROR(Tracker::Create(Options("pose_weight: 1"))->Update(frame),
               "keypoints");
  EXPECT_ERROR(Tracker::Create(Options("appearance_weight: 1"))->Update(frame),
               "features");
  frame = {At(NAN)};
  EXPECT_ERROR(Tracker::Create({})->Update(frame), "not finite");
}

TEST(LinkerTest, DropsShortTracksAndFillsGaps) {
  const Frames frames = {{At(50), At(0)}, {At(1), At(50)}, {}, {}, {At(4)}, {}};
  EXPECT_EQ(Text(Link("", frames)), "1@0|1@1|1@2|1@3|1@4|");
  EXPECT_EQ(Text(Link("fill_gaps: false min_length: 2", frames)),
            "1@50 2@0|1@50 2@1|||2@4|");
}

TEST(LinkerTest, SmoothsOverFramesThatAreOnBothSides) {
  const Frames frames = {{At(0)}, {At(0)}, {At(3)}, {At(0)},
                         {At(0)}, {},      {At(3)}};
  EXPECT_EQ(Text(Link("fill_gaps: false", frames)),
            "1@0|1@1|1@0.6|1@1|1@0||1@3");
  EXPECT_EQ(Text(Link("smoothing: 0", frames)),
            "1@0|1@0|1@3|1@0|1@0|1@1.5|1@3");
}

TEST(LinkerTest, FillsTheKeypointsThatBothEndsHave) {
  const Frames linked = Link(
      "min_length: 2",
      {{Posed(0, {2, 2, 1, 5, 5, 1})}, {}, {Posed(0, {4, 8, 1, 0, 0, 0})}});
  EXPECT_THAT(linked[1].at(0).keypoints(), ElementsAre(3, 5, 1, 0, 0, 0));
}

TEST(LinkerTest, AVeryShortVideoStillHasTracks) {
  EXPECT_EQ(Text(Link("", {{At(0)}})), "1@0");
  EXPECT_EQ(Text(Link("", {})), "");
}

TEST(LinkerTest, HoldsBackAFixedNumberOfFrames) {
  Linker linker = Linker::Create(Options("max_gap: 4 min_length: 2")).value();
  for (int frame = 0; frame < 50; ++frame)
    ASSERT_EQ(linker.Push({At(0)})->size(), frame < 7 ? 0 : 1);
}

TEST(LinkerTest, RandomInputGivesWellFormedTracks) {
  for (int trial = 0; trial < 200; ++trial) {
    const RandomKey key = RandomKey(4).Fork(trial);
    Frames frames(30);
    int draw = 0;
    for (std::vector<roidb::Object>& frame : frames) {
      for (int64_t n = key.Below(5, draw++); n > 0; --n) {
        const double x = key.Below(60, draw++);
        frame.push_back(At(x, 0.3 + key.Uniform(draw++)));
      }
    }
    const int min_length = 1 + trial % 4;
    const Frames linked =
        Link(absl::StrCat("max_gap: ", trial % 5, " min_length: ", min_length,
                          " gate: ", trial % 3 != 0 ? "true" : "false"),
             frames);
    ASSERT_EQ(linked.size(), frames.size());
    std::map<int64_t, std::set<int>> tracks;
    for (int f = 0; f < std::ssize(linked); ++f) {
      for (const roidb::Object& object : linked[f])
        ASSERT_TRUE(tracks[object.track()].insert(f).second);
    }
    int64_t expected = 0;
    for (const auto& [id, seen] : tracks) {
      ASSERT_EQ(id, ++expected);
      ASSERT_GE(std::ssize(seen), min_length);
      ASSERT_EQ(std::ssize(seen), *seen.rbegin() - *seen.begin() + 1);
    }
  }
}

TEST(LinkSequencesTest, FollowsEachVideoInOrderOfFrame) {
  roidb::Roidb roidb;
  // Video "b" keeps every 30th frame, and "a" skips many at once.
  for (const auto& [name, frame] :
       std::vector<std::pair<std::string, int>>{{"a", 1},
                                                {"b", 0},
                                                {"a", 0},
                                                {"b", 30},
                                                {"a", 2},
                                                {"a", 900},
                                                {"b", 60}}) {
    roidb::Image& image = *roidb.add_images();
    image.set_sequence(name);
    image.set_frame(frame);
  }
  roidb.add_images();
  const Frames found = {{At(4)}, {At(50)}, {At(0)},  {At(50)},
                        {At(8)}, {At(8)},  {At(50)}, {At(0)}};
  EXPECT_EQ(Text(LinkSequences(roidb, found, Options("min_length: 1")).value()),
            "1@4|1@50|1@0|1@50|1@8|2@8|1@50|");
}

}  // namespace

}  // namespace frcnn
