// Load over TCP: a closed loop with one query in flight on each connection.
#include "load.h"
#include <errno.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CONNECTIONS = 32 };

static Connection connections[CONNECTIONS];
static int poller;

static void reconnect(Connection *connection) {
  if (connection->socket) close(connection->socket);
  connection->socket = socket(run.server->ai_family, SOCK_STREAM, 0);
  connection->queries_sent = 0;
  setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  if (connect(connection->socket, run.server->ai_addr, run.server->ai_addrlen) < 0) fail("connect");
  start_protocol(connection);
  epoll_ctl(poller, EPOLL_CTL_ADD, connection->socket, &(struct epoll_event){EPOLLIN, {.ptr = connection}});
}

static void ask(Connection *connection, int64_t time) {
  if (!connection->socket || connection->queries_sent == QUERIES_PER_CONNECTION) reconnect(connection);
  uint8_t query[MAX_QUERY];
  size_t length = write_next_query(&connection->slot, ++connection->queries_sent, query);
  connection->slot.sent_at = time;
  connection->filled = 0;
  send_query(connection, query, length);
}

static void abandon(Connection *connection) {
  run.lost += connection->slot.query != NULL;
  connection->slot.query = NULL;
  close(connection->socket);
  connection->socket = 0;
}

static void receive(Connection *connection, int64_t time) {
  ssize_t count = read_more(connection);
  if (count < 0 && errno == EAGAIN) return;
  if (count <= 0 || !connection->slot.query) {
    abandon(connection);
    return;
  }
  connection->filled += count;
  size_t length;
  const uint8_t *reply = whole_reply(connection, &length);
  if (!reply) return;
  run.correct += check_reply(&connection->slot, reply, length) && is_measured(time);
  connection->slot.query = NULL;
}

void run_tcp(void) {
  poller = epoll_create1(0);
  for (int waiting = 1; waiting > 0;) {
    struct epoll_event events[CONNECTIONS];
    int count = epoll_wait(poller, events, CONNECTIONS, 0);
    int64_t time = now();
    bool sending = keep_sending(time);
    for (int i = 0; i < count; i++) receive(events[i].data.ptr, time);
    waiting = 0;
    for (Connection *connection = connections; connection < connections + CONNECTIONS; connection++) {
      if (connection->slot.query && time - connection->slot.sent_at > TIMEOUT) abandon(connection);
      if (!connection->slot.query && sending) ask(connection, time);
      waiting += connection->slot.query != NULL;
    }
    if (count == 0) sleep_until(now() + 20000); // as in the UDP loop, the server does not pay for a wake-up
  }
}
