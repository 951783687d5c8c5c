// Pairs off the members of two sets, rows and columns, one to one.
//
//   const std::vector<Pairing> chosen = AssignOptimally(
//       {{.row = 0, .column = 0, .gain = 3}, {0, 1, 2}, {1, 0, 2}});
//   // (0, 1) and (1, 0), which gain 4; AssignGreedily takes (0, 0) alone.
//
// Only the pairs that are offered can be chosen, so time and memory follow
// their number, not the product of the sets' sizes.

#ifndef FRCNN_GEOMETRY_MATCHING_ASSIGNMENT_H_
#define FRCNN_GEOMETRY_MATCHING_ASSIGNMENT_H_

#include <vector>

namespace frcnn {

struct Pairing {
  // From 0. No two candidates have the same row and column.
  int row = 0;
  int column = 0;
  // Finite. A pair that gains nothing is never chosen.
  double gain = 0;
};

// The candidates with the greatest total gain, in order of row. This is the
// Hungarian method, by shortest augmenting paths.
std::vector<Pairing> AssignOptimally(const std::vector<Pairing>& candidates);

// Takes the best candidate whose row and column are free, again and again. The
// first of equal ones wins. In order of row.
std::vector<Pairing> AssignGreedily(std::vector<Pairing> candidates);

}  // namespace frcnn

#endif  // FRCNN_GEOMETRY_MATCHING_ASSIGNMENT_H_
