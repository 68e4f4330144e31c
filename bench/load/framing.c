// DNS over TCP: each message follows its length, in two bytes (RFC 1035, 4.2.2).
#include "load.h"
#include <string.h>
#include <sys/socket.h>

enum { PREFIX = 2 };

// CoreDNS may close a connection after 128 queries, so every server gets a new one before that.
const unsigned QUERIES_PER_CONNECTION = 100;

void start_protocol(Connection *connection) { (void)connection; }

void send_query(Connection *connection, const uint8_t *query, size_t length) {
  uint8_t message[PREFIX + MAX_QUERY] = {length >> 8, length};
  memcpy(message + PREFIX, query, length);
  send(connection->socket, message, PREFIX + length, MSG_NOSIGNAL);
}

ssize_t read_more(Connection *connection) {
  size_t room = sizeof connection->buffer - connection->filled;
  return recv(connection->socket, connection->buffer + connection->filled, room, MSG_DONTWAIT);
}

const uint8_t *whole_reply(Connection *connection, size_t *length) {
  *length = connection->buffer[0] << 8 | connection->buffer[1];
  return connection->filled < PREFIX + *length ? NULL : connection->buffer + PREFIX;
}
