// Two things that the C library does in less memory than Node.
#define _GNU_SOURCE
#include "native.h"
#include <malloc.h>
#include <sys/random.h>

// releaseFreeMemory(): gives the kernel the pages that malloc keeps for later. Only glibc keeps many.
napi_value release_free_memory(napi_env env, napi_callback_info info) {
  (void)env, (void)info;
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  return NULL;
}

// fillRandom(arrayBuffer): from the kernel's generator, which also seeds OpenSSL's. False unless all of it was filled.
napi_value fill_random(napi_env env, napi_callback_info info) {
  size_t count = 1, size;
  napi_value buffer, result;
  void *bytes;
  napi_get_cb_info(env, info, &count, &buffer, NULL, NULL);
  bool is_filled =
      napi_get_arraybuffer_info(env, buffer, &bytes, &size) == napi_ok && getrandom(bytes, size, 0) == (ssize_t)size;
  napi_get_boolean(env, is_filled, &result);
  return result;
}
