// Opens the sockets that udp-batch.c reads and writes.
#define _GNU_SOURCE
#include "native.h"
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// About 5,000 queries. With more, an overloaded server spends its time on queries whose clients have given up.
#define SOCKET_BUFFER_SIZE (2 * 1024 * 1024)
// Room for all that one socket to a server may have outstanding.
#define CLIENT_BUFFER_SIZE (1024 * 1024)

static int set_option(int fd, int level, int name, int value) {
  return setsockopt(fd, level, name, &value, sizeof value);
}

// Sets errno if the text is no numeric address.
static bool parse_address(const char *host, const char *port, Address *address) {
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM}, *found;
  if (getaddrinfo(host, port, &hints, &found) != 0) return errno = EADDRNOTAVAIL, false;
  memcpy(&address->bytes, found->ai_addr, found->ai_addrlen);
  address->size = found->ai_addrlen;
  freeaddrinfo(found);
  return true;
}

static int close_after_failure(int fd) {
  int failure = errno;
  close(fd);
  return errno = failure, -1;
}

int bind_socket(const char *host, const char *port, bool joins) {
  Address local;
  if (!parse_address(host, port, &local)) return -1;
  int fd = socket(local.bytes.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return -1;
  set_option(fd, SOL_SOCKET, SO_RCVBUF, SOCKET_BUFFER_SIZE);
  set_option(fd, SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER_SIZE);
  if (joins) set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
  if (local.bytes.ss_family == AF_INET6) set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 1);
  if (strcmp(host, "0.0.0.0") == 0) set_option(fd, IPPROTO_IP, IP_PKTINFO, 1);
  if (strcmp(host, "::") == 0) set_option(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
  return bind(fd, (struct sockaddr *)&local.bytes, local.size) == 0 ? fd : close_after_failure(fd);
}

int connect_socket(const char *host, const char *port, const char *source) {
  Address remote, local;
  if (!parse_address(host, port, &remote) || (*source && !parse_address(source, "0", &local))) return -1;
  int fd = socket(remote.bytes.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return -1;
  set_option(fd, SOL_SOCKET, SO_RCVBUF, CLIENT_BUFFER_SIZE);
  set_option(fd, SOL_SOCKET, SO_SNDBUF, CLIENT_BUFFER_SIZE);
  if (*source && bind(fd, (struct sockaddr *)&local.bytes, local.size) != 0) return close_after_failure(fd);
  return connect(fd, (struct sockaddr *)&remote.bytes, remote.size) == 0 ? fd : close_after_failure(fd);
}

void share_port(int fd) { set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1); }
