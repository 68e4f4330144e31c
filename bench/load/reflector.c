// Sends each datagram back with the reply bit set. No server does less, so its rate is the most the generator can show.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { BATCH = 64, MAX_DATAGRAM = 512 };

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: reflector PORT\n", stderr);
    return 2;
  }
  struct sockaddr_in address = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}, {0}};
  int listener = socket(AF_INET, SOCK_DGRAM, 0);
  if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0) {
    perror("bind");
    return 1;
  }
  fputs("listening\n", stderr);

  static unsigned char datagrams[BATCH][MAX_DATAGRAM];
  struct sockaddr_in clients[BATCH];
  struct iovec buffers[BATCH];
  struct mmsghdr messages[BATCH];
  for (;;) {
    for (int i = 0; i < BATCH; i++) {
      buffers[i] = (struct iovec){datagrams[i], MAX_DATAGRAM};
      messages[i].msg_hdr = (struct msghdr){
          .msg_name = &clients[i], .msg_namelen = sizeof clients[i], .msg_iov = &buffers[i], .msg_iovlen = 1};
    }
    int count = recvmmsg(listener, messages, BATCH, MSG_WAITFORONE, NULL);
    for (int i = 0; i < count; i++) {
      datagrams[i][2] |= 0x80;
      buffers[i].iov_len = messages[i].msg_len;
    }
    if (count > 0) sendmmsg(listener, messages, count, 0);
  }
}
