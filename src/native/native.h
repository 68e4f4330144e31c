// What udp-batch.c takes from the other C files.
#include <node_api.h>
#include <stdbool.h>
#include <sys/socket.h>

typedef struct {
  struct sockaddr_storage bytes;
  socklen_t size;
} Address;

// These two return a descriptor, or -1 with errno set. With `joins`, the port is one that another socket has shared.
int bind_socket(const char *host, const char *port, bool joins);
// The kernel picks a random port. An empty `source` leaves it the address too.
int connect_socket(const char *host, const char *port, const char *source);
// Lets other sockets join this one's port. Doing so after the bind keeps a busy port an error.
void share_port(int fd);

napi_value shorten_time_slice(napi_env env, napi_callback_info info);
napi_value release_free_memory(napi_env env, napi_callback_info info);
napi_value fill_random(napi_env env, napi_callback_info info);
