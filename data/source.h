// A data set on disk, whose splits are read and checked on demand.

#ifndef FRCNN_DATA_SOURCE_H_
#define FRCNN_DATA_SOURCE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/layout.h"
#include "frcnn/data/read_options.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/data/shapes.h"
#include "frcnn/data/voc.h"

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

  // Sorted. A set without splits has one, named "".
  std::vector<std::string> Splits() const;

  // `split` is one of Splits(). `need_images` is as in ScoringRequest.
  absl::StatusOr<LoadedSplit> Load(const std::string& split, bool need_images,
                                   std::vector<std::string>& notes);

 private:
  Source() = default;

  absl::StatusOr<roidb::Roidb> Read(const Layout& layout, const Split& split,
                                    bool need_images,
                                    std::vector<std::string>& notes);
  absl::StatusOr<roidb::Roidb> ReadVocSplit(const Layout& layout,
                                            const Split& split,
                                            bool need_images,
                                            std::vector<std::string>& notes);

  std::string name_;
  ReadOptions options_;
  ShapesOptions shapes_;
  // Unset for the built-in shapes.
  std::optional<Layout> layout_;
  // All of a VOC set, so that its splits agree on the classes and the origin.
  std::optional<VocSet> voc_;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_SOURCE_H_
