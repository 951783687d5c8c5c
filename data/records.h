// Small operations on roidb records.

#ifndef FRCNN_DATA_RECORDS_H_
#define FRCNN_DATA_RECORDS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frcnn/data/roidb.pb.h"

namespace frcnn {

roidb::Box MakeBox(double x1, double y1, double x2, double y2);

// The smallest box around some points. With none, it is empty.
class BoxAround {
 public:
  void Include(double x, double y);
  roidb::Box box() const { return MakeBox(x1_, y1_, x2_, y2_); }

 private:
  bool any_ = false;
  double x1_ = 0, y1_ = 0, x2_ = 0, y2_ = 0;
};

// `name` without the spaces around it, including those that cannot be seen.
std::string_view TrimName(std::string_view name);

// `id` as text. The number 7 and the string "7" are the same id.
std::string IdText(const roidb::Id& id);

int64_t CountObjects(const roidb::Roidb& roidb);

// Element c - 1 names class c.
std::vector<std::string> ClassNames(const roidb::Roidb& roidb);

// Matches two lists of classes by name. Element c of the result is the label in
// `to` of label c in `from`, or 0 if `to` has no such class; element 0 is 0.
std::vector<int> MatchClasses(std::span<const std::string> from,
                              std::span<const std::string> to);

// Gives `objects` the labels that MatchClasses found, and removes those that
// have none. This turns a model's detections into a data set's classes:
//
//   Relabel(MatchClasses(model_classes, ClassNames(truth)), detections);
void Relabel(std::span<const int> labels, std::vector<roidb::Object>& objects);

// The value of Image.content_hash for a file of these bytes.
uint64_t HashBytes(std::string_view bytes);

// 16 hexadecimal digits that change with the classes, labels, order or contents
// of the images, but not with their paths. Contents count through
// Image.content_hash, which loading a data set fills in.
std::string Fingerprint(const roidb::Roidb& roidb);

}  // namespace frcnn

#endif  // FRCNN_DATA_RECORDS_H_
