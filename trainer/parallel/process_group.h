// The processes that train one model together. mpi_group.h has the one that
// `train` uses.

#ifndef FRCNN_TRAINER_PARALLEL_PROCESS_GROUP_H_
#define FRCNN_TRAINER_PARALLEL_PROCESS_GROUP_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frcnn/ops/accelerator.h"

namespace frcnn {

// All of its processes make the same calls in the same order, each from one
// thread. Its sums are of tensors on the host, and give all the same bits.
//
// No call fails. A process that cannot go on must end the whole job, since the
// others would wait for it.
class ProcessGroup : public DeviceGroup {
 public:
  virtual int rank() const = 0;
  virtual int size() const = 0;
  // The leader alone reads and writes the run's files.
  bool leads() const { return rank() == 0; }

  // Gives all of them the leader's bytes.
  virtual void Broadcast(std::span<std::byte> bytes) = 0;
  // Gives all of them what each brought, by rank.
  virtual std::vector<std::string> Exchange(std::string_view own) = 0;
  // Moves the started sums along, without waiting.
  virtual void AdvanceSums() = 0;

  // The leader's `text`.
  std::string FromLeader(std::string_view text);
  // Whether any of them brought true.
  bool Any(bool own);
  // Returns once all have called it.
  void Wait() { Any(false); }

  // For Accelerator::Join. This group must outlive it.
  HostGroup AsHosts();
};

// The group of a process that works alone.
ProcessGroup& OneProcess();

}  // namespace frcnn

#endif  // FRCNN_TRAINER_PARALLEL_PROCESS_GROUP_H_
