// What a detector gets right and wrong on a set of images: the threshold to run
// it at, and its mistakes there. pairing.h has the rules.

#ifndef FRCNN_TRAINER_REPORT_ANALYSIS_H_
#define FRCNN_TRAINER_REPORT_ANALYSIS_H_

#include <array>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/detections.h"
#include "frcnn/trainer/report/pairing.h"

namespace frcnn {

// Of one class or of all, for each threshold in hundredths.
struct Hits {
  static constexpr int kThresholds = 100;

  // 0 if nothing is correct.
  double F1(int threshold) const;
  // The threshold of the best F1: the middle one if several tie, and 50 if
  // nothing is correct.
  int Suggestion() const;

  int64_t objects = 0;
  // The detections that score at least the threshold.
  std::array<int64_t, kThresholds> correct = {};
  std::array<int64_t, kThresholds> wrong = {};
};

struct Miss {
  int image = 0;
  int object = 0;
  // The score with which a lower threshold would find it, or 0.
  double score = 0;
  // A detection that has it in the wrong class, or is misplaced on it; or -1.
  int detection = -1;
};

struct FalseAlarm {
  int image = 0;
  int detection = 0;
  Verdict verdict;
};

struct Analysis {
  Hits all;
  // Element c - 1 is class c's.
  std::vector<Hits> classes;

  // The rest is at all.Suggestion().

  // Counts by true and detected label. 0 is the background, or not detected.
  std::map<std::pair<int, int>, int64_t> confusion;
  // The least nearly found, and of those the largest, first.
  std::vector<Miss> misses;
  // The most confident first.
  std::vector<FalseAlarm> false_alarms;
};

// Keeps the `worst` misses and false alarms. Lest one image fill a list, none
// gives it more than two. Unlabelled frames are skipped.
Analysis Analyze(const roidb::Roidb& truth, DetectionLists found,
                 int worst = 12);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_REPORT_ANALYSIS_H_
