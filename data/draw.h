#ifndef FRCNN_DATA_DRAW_H_
#define FRCNN_DATA_DRAW_H_

#include <span>
#include <string>

#include "frcnn/data/pixels.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// Draws each object's box in its class's colour, under a caption with the class
// and any track and score, and any mask and labelled keypoints. An object
// with a track has that track's colour. Lines and text scale with the picture.
// Label c is named `class_names[c - 1]`; the font is ASCII, so other names
// appear as "class c". `skeleton` is as Category's: pairs of keypoints to join.
void DrawObjects(std::span<const roidb::Object> objects,
                 std::span<const std::string> class_names, Pixels& pixels,
                 std::span<const int> skeleton = {});

// Only the boxes, one pixel wide, for when there are many.
void DrawOutlines(std::span<const roidb::Object> objects, Pixels& pixels);

}  // namespace frcnn

#endif  // FRCNN_DATA_DRAW_H_
