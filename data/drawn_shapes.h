// Turns what was drawn in a labelling program into objects.

#ifndef FRCNN_DATA_DRAWN_SHAPES_H_
#define FRCNN_DATA_DRAWN_SHAPES_H_

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "frcnn/data/named_labels.h"
#include "frcnn/data/notes.h"

namespace frcnn {

class DrawnShapes {
 public:
  // `annotation` must outlive this.
  explicit DrawnShapes(Annotation& annotation) : annotation_(annotation) {}

  // `points` are x, y, x, y, ... A box is the smallest around them.
  absl::Status AddBox(std::string_view class_name,
                      std::span<const double> points);

  // The polygons of one class and one `group` make one object; with an empty
  // `group`, each is its own.
  absl::Status AddPolygon(std::string_view class_name, std::string_view group,
                          std::span<const double> points);

  absl::Status AddEllipse(std::string_view class_name, std::string_view group,
                          double x, double y, double radius_x, double radius_y);

 private:
  Annotation& annotation_;
  // The index of each group's object.
  std::map<std::pair<std::string, std::string>, int> groups_;
};

// For the points and lines that a reader has left out.
void ReportShapesWithNoArea(const Tally& shapes, Findings& findings);

}  // namespace frcnn

#endif  // FRCNN_DATA_DRAWN_SHAPES_H_
