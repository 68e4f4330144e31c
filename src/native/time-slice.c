// A query that arrives while another thread has the core, such as V8's compiler, waits up to 4 ms for that thread's time
// slice to end. From Linux 6.12, a thread with a shorter slice goes first when it wakes. Its share of the core stays the same.
#define _GNU_SOURCE
#include "native.h"
#include <sched.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORTEST_SLICE_NS 100000
#define RESET_ON_FORK 1

// The kernel's `struct sched_attr`, which older C libraries lack.
typedef struct {
  uint32_t size, policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t runtime, deadline, period;
} Scheduling;

// shortenTimeSlice(): for this thread only, and only if the kernel agrees.
napi_value shorten_time_slice(napi_env env, napi_callback_info info) {
  (void)env, (void)info;
  Scheduling own = {0};
  // A filter of system calls, as in a hardened systemd unit, may end the process for this one.
  if (prctl(PR_GET_SECCOMP) != 0) return NULL;
  if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) != 0 || own.policy != SCHED_OTHER) return NULL;
  own.runtime = SHORTEST_SLICE_NS;
  // With that flag, new threads and processes would also lose a raised priority.
  if (own.nice >= 0) own.flags = RESET_ON_FORK;
  syscall(SYS_sched_setattr, 0, &own, 0);
  return NULL;
}
