// The processes that `mpiexec` or `srun` started.
//
//   FRCNN_ASSIGN_OR_RETURN(const auto mpi, MpiGroup::JoinIfLaunched());
//   if (!mpi) return Work(OneProcess());
//   return mpi->Leave(Work(*mpi), PrintError);

#ifndef FRCNN_TRAINER_PARALLEL_MPI_GROUP_H_
#define FRCNN_TRAINER_PARALLEL_MPI_GROUP_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "frcnn/trainer/parallel/process_group.h"

namespace frcnn {

class MpiGroup : public ProcessGroup {
 public:
  // Null, with MPI not even loaded, unless a launcher started several
  // processes. Once in a process's life, before it starts threads.
  static absl::StatusOr<std::unique_ptr<MpiGroup>> JoinIfLaunched();

  // This process's place among the group's on its machine, and their number.
  virtual int local_rank() const = 0;
  virtual int local_size() const = 0;
  // Its share of the cores that it may run on, at least 1.
  virtual int cores() const = 0;

  // The last call. If the others come too, the leader gets the first error of
  // any, and the rest OK. If `outcome` is an error that they do not share, they
  // wait for this process elsewhere: it then calls `report` and ends the job.
  virtual absl::Status Leave(
      const absl::Status& outcome,
      absl::FunctionRef<void(const absl::Status&)> report) = 0;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_PARALLEL_MPI_GROUP_H_
