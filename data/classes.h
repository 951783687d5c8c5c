// Classes are matched by name, within a file and between files.

#ifndef FRCNN_DATA_CLASSES_H_
#define FRCNN_DATA_CLASSES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// The names of the classes that have an object, in their order.
std::vector<std::string> UsedClassNames(const roidb::Roidb& roidb);

// Removes each unused category that shares its name with another. If
// `merge_used`, also merges the used ones of one name into the first.
void RemoveNamesakes(roidb::Roidb& roidb, bool merge_used, Findings& findings);

// Gives both `first`'s classes, followed by those that only `second` uses. Each
// keeps its own ids; a class that it gains gets an id that was free. It is an
// error if a class has other keypoints in one than in the other.
absl::Status UnifyClasses(roidb::Roidb& first, roidb::Roidb& second);

}  // namespace frcnn

#endif  // FRCNN_DATA_CLASSES_H_
