#include "frcnn/models/link.h"

#include <utility>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/models/functions.h"

namespace frcnn {
namespace {

class Link : public Neck {
 public:
  Link(FrameRange range, std::unique_ptr<Body> body)
      : Neck(std::move(body)), range_(range) {}

  const std::vector<Level>& levels() const override { return body().levels(); }

 private:
  absl::StatusOr<Features> Apply(Features features, Tape* tape) const override {
    for (Variable& level : features) {
      FRCNN_ASSIGN_OR_RETURN(level, FrameMean(level, range_, tape));
    }
    return features;
  }

  FrameRange range_;
};

}  // namespace

std::unique_ptr<Body> BuildLink(FrameRange range, std::unique_ptr<Body> body) {
  return std::make_unique<Link>(range, std::move(body));
}

}  // namespace frcnn
