// DNS over HTTPS: each query is a GET on HTTP/1.1, in base64url (RFC 8484, 4.1). The certificate is not checked.
#include "load.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <openssl/evp.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

const unsigned QUERIES_PER_CONNECTION = UINT_MAX;

void start_protocol(Connection *connection) {
  static SSL_CTX *context;
  if (!context) context = SSL_CTX_new(TLS_client_method());
  signal(SIGPIPE, SIG_IGN);
  SSL_free(connection->tls);
  connection->tls = SSL_new(context);
  SSL_set_fd(connection->tls, connection->socket);
  if (SSL_connect(connection->tls) != 1) fail("the TLS handshake");
  fcntl(connection->socket, F_SETFL, O_NONBLOCK);
}

void send_query(Connection *connection, const uint8_t *query, size_t length) {
  char encoded[2 * MAX_QUERY], request[4 * MAX_QUERY];
  EVP_EncodeBlock((uint8_t *)encoded, query, length);
  for (char *at = encoded; *at; at++) *at = *at == '+' ? '-' : *at == '/' ? '_' : *at == '=' ? 0 : *at;
  const char *format = "GET /dns-query?dns=%s HTTP/1.1\r\nHost: localhost\r\nAccept: application/dns-message\r\n\r\n";
  SSL_write(connection->tls, request, sprintf(request, format, encoded));
}

ssize_t read_more(Connection *connection) {
  // One byte is kept for the zero that ends the text.
  size_t room = sizeof connection->buffer - connection->filled - 1;
  int count = SSL_read(connection->tls, connection->buffer + connection->filled, room);
  if (count > 0) return count;
  errno = SSL_get_error(connection->tls, count) == SSL_ERROR_WANT_READ ? EAGAIN : ECONNRESET;
  return -1;
}

const uint8_t *whole_reply(Connection *connection, size_t *length) {
  static const char OK[] = "HTTP/1.1 200 ", LENGTH[] = "\r\ncontent-length:", BLANK_LINE[] = "\r\n\r\n";
  char *head = (char *)connection->buffer;
  head[connection->filled] = 0;
  char *end = strstr(head, BLANK_LINE), *field = strcasestr(head, LENGTH);
  if (!end) return NULL;
  uint8_t *body = (uint8_t *)end + strlen(BLANK_LINE);
  // Any other response is an empty reply, which counts as wrong.
  *length = field && strncmp(head, OK, strlen(OK)) == 0 ? strtoul(field + strlen(LENGTH), NULL, 10) : 0;
  return body + *length > connection->buffer + connection->filled ? NULL : body;
}
