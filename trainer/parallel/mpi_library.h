// The calls of MPI that we make. The library is opened when it is needed,
// because merely loading it takes longer than the rest of a program's start.
// Any library with MPICH's ABI serves.

#ifndef FRCNN_TRAINER_PARALLEL_MPI_LIBRARY_H_
#define FRCNN_TRAINER_PARALLEL_MPI_LIBRARY_H_

#include "absl/status/statusor.h"
#include "mpi.h"

#define FRCNN_MPI_CALLS(CALL) \
  CALL(Abort)                 \
  CALL(Allgather)             \
  CALL(Bcast)                 \
  CALL(Comm_dup)              \
  CALL(Comm_rank)             \
  CALL(Comm_size)             \
  CALL(Comm_split_type)       \
  CALL(Finalize)              \
  CALL(Iallgather)            \
  CALL(Iallreduce)            \
  CALL(Ibarrier)              \
  CALL(Init_thread)           \
  CALL(Test)

namespace frcnn {

struct MpiLibrary {
  // It stays loaded.
  static absl::StatusOr<MpiLibrary> Open();

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define FRCNN_DECLARE(name) decltype(&MPI_##name) name = nullptr;
  FRCNN_MPI_CALLS(FRCNN_DECLARE)
#undef FRCNN_DECLARE
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_PARALLEL_MPI_LIBRARY_H_
