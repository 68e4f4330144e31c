// Moves datagrams between UDP sockets and JavaScript, many to a system call. It knows nothing of DNS.
// udp-batch-memory.ts is the other half, and reads and writes the two batches below in place.
#define _GNU_SOURCE
#include "native.h"
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <node_api.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uv.h>

#define SLOTS 64
#define MAX_DATAGRAM 65535
// The extra cache line keeps the slots' first bytes from all falling into one set of the processor's cache.
#define SLOT_SIZE (65536 + 64)
// A batch of this size means that more datagrams are sure to follow.
#define BUSY_BATCH 16

// Both ends of a datagram's path. A reply takes a copy of its query's.
typedef struct {
  union {
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
  } remote;
  uint8_t local[16];  // Known only on a wildcard socket.
  uint32_t has_local;
  int32_t fd;
} Path;

typedef struct {
  int32_t lengths[SLOTS];
  Path paths[SLOTS];
  uint8_t slots[SLOTS][SLOT_SIZE];
} Batch;

typedef union {
  struct cmsghdr aligned;
  uint8_t bytes[CMSG_SPACE(sizeof(struct in6_pktinfo))];
} Control;

// A batch, and the kernel's view of it.
typedef struct {
  Batch *batch;
  struct mmsghdr messages[SLOTS];
  struct iovec vectors[SLOTS];
  Control controls[SLOTS];
} BatchBuffer;

// All sockets of a thread share these, as only one of them is read at a time.
typedef struct {
  BatchBuffer in, out;
} Buffers;

typedef struct {
  uv_poll_t poll;  // First, so that freeing the handle frees the socket.
  uv_idle_t *idle;  // Takes the place of `poll` while the socket is busy.
  int fd;
  napi_env env;
  napi_ref on_batch;
  BatchBuffer *incoming;
} Socket;

static void read_local_address(struct msghdr *message, Path *path) {
  struct cmsghdr *control = CMSG_FIRSTHDR(message);
  path->has_local = control != NULL;
  if (control == NULL) return;
  if (control->cmsg_level == IPPROTO_IP) {
    memcpy(path->local, &((struct in_pktinfo *)CMSG_DATA(control))->ipi_spec_dst, 4);
  } else {
    memcpy(path->local, &((struct in6_pktinfo *)CMSG_DATA(control))->ipi6_addr, 16);
  }
}

// A client discards a reply that does not come from the address it asked.
static void write_local_address(struct msghdr *message, Control *space, const Path *path) {
  message->msg_controllen = 0;
  if (!path->has_local) return;
  memset(space, 0, sizeof *space);
  struct cmsghdr *control = &space->aligned;
  if (path->remote.v4.sin_family == AF_INET) {
    *control = (struct cmsghdr){.cmsg_level = IPPROTO_IP, .cmsg_type = IP_PKTINFO};
    control->cmsg_len = CMSG_LEN(sizeof(struct in_pktinfo));
    memcpy(&((struct in_pktinfo *)CMSG_DATA(control))->ipi_spec_dst, path->local, 4);
  } else {
    *control = (struct cmsghdr){.cmsg_level = IPPROTO_IPV6, .cmsg_type = IPV6_PKTINFO};
    control->cmsg_len = CMSG_LEN(sizeof(struct in6_pktinfo));
    memcpy(&((struct in6_pktinfo *)CMSG_DATA(control))->ipi6_addr, path->local, 16);
  }
  message->msg_controllen = control->cmsg_len;
}

static void receive_batch(Socket *socket);

static void on_idle(uv_idle_t *idle) { receive_batch(idle->data); }

static void on_readable(uv_poll_t *poll, int status, int events) {
  (void)events;
  // libuv stops polling after an error, which the read clears.
  if (status < 0) uv_poll_start(poll, UV_READABLE, on_readable);
  receive_batch((Socket *)poll);
}

// One batch for each turn of the event loop, so that a flood leaves time for timers and other sockets. JavaScript gets
// the number of datagrams, or an error's number with a minus sign.
static void receive_batch(Socket *socket) {
  BatchBuffer *buffer = socket->incoming;
  int count = recvmmsg(socket->fd, buffer->messages, SLOTS, 0, NULL);
  if (count < 0) count = errno == EAGAIN || errno == EINTR ? 0 : -errno;
  // The kernel tells epoll of every datagram in and out. A busy socket is spared that, and is read on every turn.
  bool was_busy = uv_is_active((uv_handle_t *)socket->idle);
  if (!was_busy && count >= BUSY_BATCH) {
    uv_poll_stop(&socket->poll);
    uv_idle_start(socket->idle, on_idle);
  } else if (was_busy && count <= 0) {
    uv_idle_stop(socket->idle);
    uv_poll_start(&socket->poll, UV_READABLE, on_readable);
  }
  if (count == 0) return;
  for (int i = 0; i < count; i++) {
    struct msghdr *message = &buffer->messages[i].msg_hdr;
    buffer->batch->lengths[i] = (int32_t)buffer->messages[i].msg_len;
    buffer->batch->paths[i].fd = socket->fd;
    read_local_address(message, &buffer->batch->paths[i]);
    message->msg_namelen = sizeof buffer->batch->paths[i].remote;
    message->msg_controllen = sizeof(Control);
  }

  napi_env env = socket->env;
  napi_handle_scope scope;
  napi_value on_batch, global, argument, error;
  napi_open_handle_scope(env, &scope);
  napi_get_reference_value(env, socket->on_batch, &on_batch);
  napi_get_global(env, &global);
  napi_create_int32(env, count, &argument);
  if (napi_make_callback(env, NULL, global, on_batch, 1, &argument, NULL) == napi_pending_exception) {
    napi_get_and_clear_last_exception(env, &error);
    napi_fatal_exception(env, error);
  }
  napi_close_handle_scope(env, scope);
}

// send(count): sends the first `count` slots of `outgoing`. Returns how many are done with; the next one met a full
// socket buffer. A datagram that fails for a reason of its own is skipped.
static napi_value send_batch(napi_env env, napi_callback_info info) {
  size_t argc = 1;
  napi_value argument, result;
  Buffers *buffers;
  uint32_t count = 0, done = 0;
  napi_get_cb_info(env, info, &argc, &argument, NULL, (void **)&buffers);
  napi_get_value_uint32(env, argument, &count);
  if (count > SLOTS) count = SLOTS;
  BatchBuffer *buffer = &buffers->out;
  Path *paths = buffer->batch->paths;
  for (uint32_t i = 0; i < count; i++) {
    buffer->vectors[i].iov_len = (uint16_t)buffer->batch->lengths[i];
    write_local_address(&buffer->messages[i].msg_hdr, &buffer->controls[i], &paths[i]);
  }
  while (done < count) {
    uint32_t end = done + 1;
    while (end < count && paths[end].fd == paths[done].fd) end++;
    int sent = sendmmsg(paths[done].fd, &buffer->messages[done], end - done, 0);
    if (sent > 0) done += (uint32_t)sent;
    else if (errno == EAGAIN) break;
    else if (errno != EINTR) done++;
  }
  napi_create_uint32(env, done, &result);
  return result;
}

// sendConnected(socket, buffers): sends each Buffer as a datagram. Returns 0, or an error's number with a minus sign.
// Those that meet a full socket buffer are lost, as they might be anywhere on their way.
static napi_value send_connected(napi_env env, napi_callback_info info) {
  size_t argc = 2;
  napi_value argv[2], element, result;
  Socket *socket;
  uint32_t total = 0;
  int sent = 0;
  napi_get_cb_info(env, info, &argc, argv, NULL, NULL);
  if (napi_unwrap(env, argv[0], (void **)&socket) == napi_ok) napi_get_array_length(env, argv[1], &total);
  for (uint32_t done = 0; done < total && sent >= 0; done += (uint32_t)sent) {
    struct mmsghdr messages[SLOTS];
    struct iovec vectors[SLOTS];
    uint32_t count = total - done < SLOTS ? total - done : SLOTS;
    for (uint32_t i = 0; i < count; i++) {
      vectors[i] = (struct iovec){0};
      napi_get_element(env, argv[1], done + i, &element);
      napi_get_buffer_info(env, element, &vectors[i].iov_base, &vectors[i].iov_len);
      messages[i].msg_hdr = (struct msghdr){.msg_iov = &vectors[i], .msg_iovlen = 1};
    }
    sent = sendmmsg(socket->fd, messages, count, 0);
  }
  napi_create_int32(env, sent < 0 && errno != EAGAIN ? -errno : 0, &result);
  return result;
}

static napi_value throw_system_error(napi_env env, int uv_code) {
  napi_throw_error(env, uv_err_name(uv_code), uv_strerror(uv_code));
  return NULL;
}

static void release(void *data) {
  Socket *socket = data;
  napi_delete_reference(socket->env, socket->on_batch);
  uv_close_cb free_handle = (uv_close_cb)(void (*)(void))free;
  uv_close((uv_handle_t *)socket->idle, free_handle);
  uv_close((uv_handle_t *)&socket->poll, free_handle);
  close(socket->fd);
}

// Starts reading `fd`, and gives JavaScript's object for it: {fd, address, port}. Throws errno if `fd` is -1.
static napi_value start_socket(napi_env env, int fd, Buffers *buffers, napi_value on_batch, bool keeps_alive) {
  if (fd < 0) return throw_system_error(env, -errno);
  uv_loop_t *loop;
  napi_get_uv_event_loop(env, &loop);
  Socket *socket = calloc(1, sizeof *socket);
  uv_idle_t *idle = calloc(1, sizeof *idle);
  int status = socket == NULL || idle == NULL ? UV_ENOMEM : uv_poll_init(loop, &socket->poll, fd);
  if (status != 0) {
    free(socket);
    free(idle);
    close(fd);
    return throw_system_error(env, status);
  }
  uv_idle_init(loop, idle);
  idle->data = socket;
  socket->idle = idle;
  socket->fd = fd;
  socket->env = env;
  socket->incoming = &buffers->in;
  napi_create_reference(env, on_batch, 1, &socket->on_batch);
  napi_add_env_cleanup_hook(env, release, socket);
  uv_poll_start(&socket->poll, UV_READABLE, on_readable);
  if (!keeps_alive) uv_unref((uv_handle_t *)&socket->poll), uv_unref((uv_handle_t *)idle);

  Address local = {.size = sizeof local.bytes};
  char host[NI_MAXHOST] = "";
  getsockname(fd, (struct sockaddr *)&local.bytes, &local.size);
  getnameinfo((struct sockaddr *)&local.bytes, local.size, host, sizeof host, NULL, 0, NI_NUMERICHOST);
  napi_value handle, field;
  napi_create_object(env, &handle);
  napi_create_int32(env, fd, &field);
  napi_set_named_property(env, handle, "fd", field);
  napi_create_string_utf8(env, host, NAPI_AUTO_LENGTH, &field);
  napi_set_named_property(env, handle, "address", field);
  // The port lies at the same place in both families.
  napi_create_int32(env, ntohs(((struct sockaddr_in *)&local.bytes)->sin_port), &field);
  napi_set_named_property(env, handle, "port", field);
  napi_wrap(env, handle, socket, NULL, NULL, NULL);
  return handle;
}

// open(host, port, joins, onBatch): a bound socket. With `joins`, it binds a port that another socket has shared.
static napi_value open_bound(napi_env env, napi_callback_info info) {
  size_t argc = 4;
  napi_value argv[4];
  Buffers *buffers;
  char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
  bool joins = false;
  napi_get_cb_info(env, info, &argc, argv, NULL, (void **)&buffers);
  napi_get_value_string_utf8(env, argv[0], host, sizeof host, NULL);
  napi_get_value_string_utf8(env, argv[1], port, sizeof port, NULL);
  napi_get_value_bool(env, argv[2], &joins);
  return start_socket(env, bind_socket(host, port, joins), buffers, argv[3], true);
}

// connect(host, port, source, onBatch): a socket to one server. It keeps no process alive.
static napi_value open_connected(napi_env env, napi_callback_info info) {
  size_t argc = 4;
  napi_value argv[4];
  Buffers *buffers;
  char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "", source[NI_MAXHOST] = "";
  napi_get_cb_info(env, info, &argc, argv, NULL, (void **)&buffers);
  napi_get_value_string_utf8(env, argv[0], host, sizeof host, NULL);
  napi_get_value_string_utf8(env, argv[1], port, sizeof port, NULL);
  napi_get_value_string_utf8(env, argv[2], source, sizeof source, NULL);
  return start_socket(env, connect_socket(host, port, source), buffers, argv[3], false);
}

// share(socket)
static napi_value share_socket(napi_env env, napi_callback_info info) {
  size_t argc = 1;
  napi_value handle;
  Socket *socket;
  napi_get_cb_info(env, info, &argc, &handle, NULL, NULL);
  if (napi_unwrap(env, handle, (void **)&socket) == napi_ok) share_port(socket->fd);
  return NULL;
}

// close(socket)
static napi_value close_socket(napi_env env, napi_callback_info info) {
  size_t argc = 1;
  napi_value handle;
  Socket *socket;
  napi_get_cb_info(env, info, &argc, &handle, NULL, NULL);
  if (napi_remove_wrap(env, handle, (void **)&socket) != napi_ok) return NULL;
  napi_remove_env_cleanup_hook(env, release, socket);
  release(socket);
  return NULL;
}

// The batch is an ArrayBuffer that the exports keep alive. Pages that no datagram reaches cost no memory.
static bool create_buffer(napi_env env, BatchBuffer *buffer, napi_value *memory) {
  if (napi_create_arraybuffer(env, sizeof(Batch), (void **)&buffer->batch, memory) != napi_ok) return false;
  for (int i = 0; i < SLOTS; i++) {
    buffer->vectors[i] = (struct iovec){buffer->batch->slots[i], MAX_DATAGRAM};
    buffer->messages[i].msg_hdr = (struct msghdr){
        .msg_name = &buffer->batch->paths[i].remote,
        .msg_namelen = sizeof buffer->batch->paths[i].remote,
        .msg_iov = &buffer->vectors[i],
        .msg_iovlen = 1,
        .msg_control = &buffer->controls[i],
        .msg_controllen = sizeof(Control),
    };
  }
  return true;
}

static void free_buffers(napi_env env, void *buffers, void *hint) {
  (void)env, (void)hint;
  free(buffers);
}

// udp-batch-memory.ts repeats this layout.
_Static_assert(sizeof(Path) == 52 && offsetof(Path, local) == 28 && offsetof(Batch, slots) == SLOTS * 56, "layout");

NAPI_MODULE_INIT() {
  Buffers *buffers = calloc(1, sizeof *buffers);
  napi_value incoming, outgoing;
  if (buffers == NULL) return throw_system_error(env, UV_ENOMEM);
  napi_set_instance_data(env, buffers, free_buffers, NULL);
  if (!create_buffer(env, &buffers->in, &incoming) || !create_buffer(env, &buffers->out, &outgoing)) return NULL;
  const napi_property_descriptor properties[] = {
      {.utf8name = "incoming", .value = incoming},
      {.utf8name = "outgoing", .value = outgoing},
      {.utf8name = "open", .method = open_bound, .data = buffers},
      {.utf8name = "connect", .method = open_connected, .data = buffers},
      {.utf8name = "sendConnected", .method = send_connected},
      {.utf8name = "send", .method = send_batch, .data = buffers},
      {.utf8name = "share", .method = share_socket},
      {.utf8name = "close", .method = close_socket},
      {.utf8name = "shortenTimeSlice", .method = shorten_time_slice},
      {.utf8name = "releaseFreeMemory", .method = release_free_memory},
      {.utf8name = "fillRandom", .method = fill_random},
  };
  napi_define_properties(env, exports, sizeof properties / sizeof *properties, properties);
  return exports;
}
