// Our side of benchmarks/compare_scoring.py. Prints the median seconds that
// one of COCO's tasks takes, on one line, and then the scores as JSON.

#include <algorithm>
#include <array>
#include <iostream>
#include <string_view>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "frcnn/base/status.h"
#include "frcnn/data/coco_results.h"
#include "frcnn/data/dataset.h"
#include "frcnn/eval/report.h"

namespace frcnn {
namespace {

absl::Status Run(int argc, char** argv) {
  FRCNN_REQUIRE(argc == 4,
                "Usage: time_coco TRUTH.json RESULTS.json bbox|segm|keypoints");
  const std::string_view task = argv[3];
  FRCNN_ASSIGN_OR_RETURN(
      const ScoringData data,
      LoadForScoring({.data = argv[1], .need_images = false}));
  FRCNN_ASSIGN_OR_RETURN(const auto detections,
                         ReadCocoResults(argv[2], data.roidb));
  Scores scores;
  CocoScores& figures = task == "segm"        ? scores.segm.emplace()
                        : task == "keypoints" ? scores.keypoints.emplace()
                                              : scores.bbox;
  const auto score = task == "segm"        ? ScoreCocoMasks
                     : task == "keypoints" ? ScoreCocoKeypoints
                                           : ScoreCocoBoxes;
  std::array<double, 5> seconds{};
  for (double& elapsed : seconds) {
    const absl::Time start = absl::Now();
    FRCNN_ASSIGN_OR_RETURN(figures, score(data.roidb, detections, {}));
    elapsed = absl::ToDoubleSeconds(absl::Now() - start);
  }
  std::ranges::sort(seconds);
  std::cout << seconds[seconds.size() / 2] << "\n" << ScoresJson(scores);
  return absl::OkStatus();
}

}  // namespace
}  // namespace frcnn

int main(int argc, char** argv) {
  const absl::Status status = frcnn::Run(argc, argv);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
