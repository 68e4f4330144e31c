// Prints the addresses that the C library finds for a name, as an application would get them.
#include <netdb.h>
#include <stdio.h>

int main(int argc, char **argv) {
  struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
  if (argc != 2) return 2;
  int error = getaddrinfo(argv[1], NULL, &hints, &found);
  if (error) {
    puts(error == EAI_NONAME ? "no such name" : gai_strerror(error));
    return 1;
  }
  for (; found; found = found->ai_next) {
    char address[64];
    getnameinfo(found->ai_addr, found->ai_addrlen, address, sizeof address, NULL, 0, NI_NUMERICHOST);
    puts(address);
  }
  return 0;
}
