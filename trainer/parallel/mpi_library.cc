#include "frcnn/trainer/parallel/mpi_library.h"

#include <dlfcn.h>

#include "frcnn/base/status.h"

namespace frcnn {

absl::StatusOr<MpiLibrary> MpiLibrary::Open() {
  void* const handle = dlopen("libmpi.so.12", RTLD_NOW | RTLD_GLOBAL);
  FRCNN_REQUIRE(handle, "several processes need MPICH: ", dlerror());
  MpiLibrary mpi;
#define FRCNN_FIND(name)                                                 \
  mpi.name =                                                             \
      reinterpret_cast<decltype(mpi.name)>(dlsym(handle, "MPI_" #name)); \
  FRCNN_REQUIRE(mpi.name, "this MPI library is too old: ", dlerror());
  FRCNN_MPI_CALLS(FRCNN_FIND)
#undef FRCNN_FIND
  return mpi;
}

}  // namespace frcnn
