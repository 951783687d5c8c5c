// A data set on disk, whose splits are read and checked on demand.

#ifndef FRCNN_DATA_SOURCE_H_
#define FRCNN_DATA_SOURCE_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/image_checker.h"
#include "frcnn/data/layout.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/read_options.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/data/shapes.h"

namespace frcnn {

struct LoadedSplit {
  roidb::Roidb roidb;
  int images_left_out = 0;
};

class Source {
 public:
  // `path` is as DatasetRequest.data, so it may mean the built-in shapes.
  static absl::StatusOr<Source> Open(const std::string& path,
                                     const ReadOptions& options,
                                     const ShapesOptions& shapes);

  // For messages: the set, or one `split` of it.
  std::string Name(const std::string& split = "") const;
  std::string_view FormatName() const;

  // Sorted. A set without splits has one, named "".
  std::vector<std::string> Splits() const;

  // Sorted. Videos, which can be named in place of a split.
  std::vector<std::string> Parts() const;

  // Read, then Validate; a fatal problem is an error. `split` is one of
  // Splits() or Parts(), and `need_images` is as in ScoringRequest.
  absl::StatusOr<LoadedSplit> Load(const std::string& split, bool need_images,
                                   std::vector<std::string>& notes);

  // The labels as written. Only what leaves nothing to go on is an error.
  absl::StatusOr<roidb::Roidb> Read(const std::string& split, bool need_images,
                                    Findings& findings);

  // The one validation of all commands. Returns how many images it left out.
  int Validate(roidb::Roidb& roidb, bool need_images, Findings& findings);

 private:
  explicit Source(const ReadOptions& options)
      : options_(options), checker_(options.progress) {}

  absl::StatusOr<roidb::Roidb> ReadFiles(const Layout& layout,
                                         const std::string& split,
                                         bool need_images, Findings& findings);
  absl::StatusOr<roidb::Roidb> SelectFromWhole(const Layout& layout,
                                               const Split& split,
                                               bool need_images,
                                               Findings& findings);

  std::string name_;
  ReadOptions options_;
  ImageChecker checker_;
  ShapesOptions shapes_;
  // Unset for the built-in shapes.
  std::optional<Layout> layout_;
  // All of a VOC or labelme set, so that its splits agree on the classes and
  // the origin, and what was found in reading it.
  std::optional<roidb::Roidb> whole_;
  Findings whole_findings_;
  roidb::File saved_;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_SOURCE_H_
