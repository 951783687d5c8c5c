// Everything that can be learnt about a data set without a model: its counts,
// all its problems, and whether it can be trained on. It goes on where
// LoadForTraining stops, through the same validation.

#ifndef FRCNN_DATA_SURVEY_H_
#define FRCNN_DATA_SURVEY_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "frcnn/data/dataset.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// Of the labels as written, before any repair.
struct LabelCounts {
  int64_t images = 0;
  int64_t objects = 0;
  // Objects by class name, with the classes that have none.
  std::map<std::string, int64_t> classes;
  // The objects that have each of these.
  int64_t masks = 0;
  int64_t keypoints = 0;
  int64_t ignored = 0;
  // Distinct ones.
  int64_t videos = 0;
  int64_t tracks = 0;
};

struct SplitSurvey {
  std::string name;
  LabelCounts counts;
  // What is left after repairs.
  int64_t usable_images = 0;
  int64_t usable_objects = 0;
};

struct SurveyedProblem {
  // Empty if the problem is the whole set's.
  std::string split;
  Problem problem;
};

struct Survey {
  std::string format;
  // An image that several splits list counts once.
  LabelCounts counts;
  std::vector<SplitSurvey> splits;
  // What was chosen in reading, other than the problems.
  std::vector<std::string> notes;
  std::vector<SurveyedProblem> problems;
  // The splits of `request.data` that have no fatal problem, repaired.
  roidb::File usable;
  // Unset if the set cannot be trained on. The error then says why, as does a
  // fatal problem.
  std::optional<TrainingData> training;
  absl::Status verdict;
};

Survey SurveyDataset(const DatasetRequest& request);

}  // namespace frcnn

#endif  // FRCNN_DATA_SURVEY_H_
