// The matrices of Winograd's F(m, 3), built at compile time from its m + 2
// points as in Lavin and Gray's "Fast Algorithms for Convolutional Neural
// Networks". The points are pairs of opposite sign, then 0 if m is even, and
// last infinity.

#ifndef FRCNN_OPS_CPU_WINOGRAD_MATRICES_H_
#define FRCNN_OPS_CPU_WINOGRAD_MATRICES_H_

#include <array>

namespace frcnn::cpu {

// The sides, m, that a tile of the result may have.
inline constexpr int kLeastTileSide = 4;
inline constexpr int kMostTileSide = 7;
inline constexpr int kMostPoints = kMostTileSide + 2;

// Of each pair. These multiples of 1/16 amplify rounding errors least.
inline constexpr double kPositivePoints[][4] = {{0.625, 1.5},
                                                {0.3125, 0.875, 1.75},
                                                {0.5, 1, 2},
                                                {0.25, 0.6875, 1.125, 2.1875}};

// A row for each point, except that a pair's two rows are held as half their
// sum and half their difference, each of which is zero in every other column.
struct PointMatrix {
  using Row = std::array<double, kMostPoints>;

  constexpr int paired_rows() const { return (points - 1) / 2 * 2; }
  constexpr Row RowOfPoint(int point) const {
    if (point >= paired_rows()) return rows[point];
    Row row = rows[point & ~1];
    for (int j = 0; j < columns; ++j)
      row[j] += (point % 2 == 0 ? 1 : -1) * rows[point | 1][j];
    return row;
  }

  int points;
  int columns;
  std::array<Row, kMostPoints> rows;
};

namespace winograd_internal {

constexpr double Point(int side, int i) {
  if (i == side && side % 2 == 0) return 0;
  return (i % 2 == 0 ? 1 : -1) * kPositivePoints[side - kLeastTileSide][i / 2];
}

template <typename RowAt>
constexpr PointMatrix FromRows(int side, int columns, RowAt row_at) {
  PointMatrix matrix = {.points = side + 2, .columns = columns, .rows = {}};
  for (int i = 0; i < matrix.points; ++i) matrix.rows[i] = row_at(i);
  for (int i = 0; i < matrix.paired_rows(); i += 2) {
    for (int j = 0; j < columns; ++j) {
      const double half = (matrix.rows[i][j] - matrix.rows[i + 1][j]) / 2;
      matrix.rows[i][j] -= half;
      matrix.rows[i + 1][j] = half;
    }
  }
  return matrix;
}

// Evaluates a polynomial of `terms` terms at point i, and multiplies by
// `factor`. At infinity that is its leading term.
constexpr PointMatrix::Row Powers(int side, int i, int terms, double factor) {
  PointMatrix::Row row = {};
  if (i > side) row[terms - 1] = 1;
  for (int j = 0; i <= side && j < terms; ++j, factor *= Point(side, i))
    row[j] = factor;
  return row;
}

}  // namespace winograd_internal

// B', for the source. Row i is the polynomial whose roots are the other points.
constexpr PointMatrix SourceMatrix(int side) {
  return winograd_internal::FromRows(side, side + 2, [side](int i) {
    PointMatrix::Row row = {1};
    for (int other = 0; other <= side; ++other) {
      if (other == i) continue;
      for (int j = side + 1; j >= 0; --j) {
        row[j] = (j > 0 ? row[j - 1] : 0) -
                 winograd_internal::Point(side, other) * row[j];
      }
    }
    return row;
  });
}

// G, for the filter, which carries Lagrange's denominators.
constexpr PointMatrix TapMatrix(int side) {
  using winograd_internal::Point;
  return winograd_internal::FromRows(side, 3, [side](int i) {
    double denominator = 1;
    for (int other = 0; i <= side && other <= side; ++other) {
      if (other != i) denominator *= Point(side, i) - Point(side, other);
    }
    return winograd_internal::Powers(side, i, 3, 1 / denominator);
  });
}

// A, for the result.
constexpr PointMatrix ResultMatrix(int side) {
  return winograd_internal::FromRows(side, side, [side](int i) {
    return winograd_internal::Powers(side, i, side, 1);
  });
}

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_WINOGRAD_MATRICES_H_
