// Small image and annotation files for tests.

#ifndef FRCNN_DATA_TESTING_H_
#define FRCNN_DATA_TESTING_H_

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "frcnn/base/file.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/image.h"
#include "frcnn/data/records.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

using Corners = std::array<double, 4>;

inline Corners CornersOf(const roidb::Box& box) {
  return {box.x1(), box.y1(), box.x2(), box.y2()};
}

inline std::string Ids(const roidb::Roidb& roidb) {
  std::vector<std::string> ids;
  for (const roidb::Image& image : roidb.images())
    ids.push_back(IdText(image.id()));
  return absl::StrJoin(ids, " ");
}

inline testing::AssertionResult Says(const std::vector<std::string>& notes,
                                     std::string_view text) {
  const std::string all = absl::StrJoin(notes, "\n");
  return absl::StrContains(all, text) ? testing::AssertionSuccess()
                                      : testing::AssertionFailure() << all;
}

// Returns `path`.
inline std::filesystem::path Put(const std::filesystem::path& path,
                                 std::string_view contents) {
  EXPECT_OK(WriteFile(path, contents));
  return path;
}

// Each `shade` gives another picture.
inline std::string FlatImage(int shade, std::string_view extension = ".jpg",
                             int width = 40, int height = 30) {
  const std::vector<uint8_t> rgb(size_t{3} * width * height, 3 * shade);
  return EncodeImage({width, height, rgb}, extension).value();
}

inline std::string WithOrientation(std::string jpeg, char orientation) {
  using std::string_literals::operator""s;
  return jpeg.insert(
      2,
      "\xFF\xE1\0\x22"
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
          orientation + "\0\0\0\0\0\0"s);
}

inline std::string VocObject(std::string_view name,
                             const Corners& box = {11, 6, 20, 15}) {
  return absl::StrFormat(
      "<object><name>%s</name><bndbox><xmin>%g</xmin><ymin>%g</ymin>"
      "<xmax>%g</xmax><ymax>%g</ymax></bndbox></object>",
      name, box[0], box[1], box[2], box[3]);
}

inline std::string VocFile(std::string_view filename, std::string_view objects,
                           int width = 40, int height = 30) {
  return absl::StrFormat(
      "<annotation><filename>%s</filename><size><width>%d</width>"
      "<height>%d</height></size>%s</annotation>",
      filename, width, height, objects);
}

inline std::string CocoJson(
    std::string_view images, std::string_view annotations,
    std::string_view categories = R"({"id": 1, "name": "cat"})") {
  return absl::StrFormat(
      "{\"images\": [%s],\n\"annotations\": [%s],\n\"categories\": [%s]}",
      images, annotations, categories);
}

}  // namespace frcnn

#endif  // FRCNN_DATA_TESTING_H_
