// The reader of MOTChallenge sequences:
//
//   NAME/gt/gt.txt       or NAME/gt.txt
//   NAME/gt/labels.txt   optional: the classes' names, one a line
//   NAME/seqinfo.ini     optional: the length, size and folder of the frames
//   NAME/img1/000001.jpg

#ifndef FRCNN_DATA_VIDEO_MOT_H_
#define FRCNN_DATA_VIDEO_MOT_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// Whether `file` is named as a sequence's truth.
bool IsMotTruth(const std::filesystem::path& file);

// The folder NAME, from its truth.
std::filesystem::path MotSequenceFolder(const std::filesystem::path& truth);

// One image for each frame, in order, with `sequence` NAME, `frame` from 0 and
// the ids "NAME/1", "NAME/2", ... No picture is opened, and one that is not
// there gets a path that does not exist. Without labels.txt, a sole class is
// "person".
//
// Of the boxes that are marked as not counting, those on which the benchmark
// excuses a detection, such as reflections, are `difficult`. The others are
// left out, with a note.
absl::StatusOr<roidb::Roidb> ReadMotSequence(const std::filesystem::path& truth,
                                             std::vector<std::string>& notes);

}  // namespace frcnn

#endif  // FRCNN_DATA_VIDEO_MOT_H_
