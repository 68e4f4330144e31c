// The load generator. It sends the queries of a file over and over, checks every reply, and prints one line of JSON.
#define _GNU_SOURCE
#include <netdb.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define MAX_QUERY 300
#define SECOND 1000000000LL
#define TIMEOUT SECOND // a reply later than this is lost

typedef struct {
  uint8_t bytes[MAX_QUERY];
  size_t length;
  unsigned rcode, answers; // what the reply must have
  uint32_t digest;         // of the answers' data; 0 when it is not compared
} Query;

// One query in flight.
typedef struct {
  const Query *query; // NULL when the slot is free
  int64_t sent_at;
  uint32_t serial; // makes the name unique
  uint16_t id;
} Slot;

typedef struct {
  struct addrinfo *server;
  int64_t measure_from, measure_until; // the time before is the warm-up
  bool unique_names;
  bool asks_once; // closed UDP loop only: the run is over when the last query has its reply
  double rate;
  uint64_t correct, wrong, lost;
  int64_t *latencies, *send_delays; // open loop only; one of each for a query that was due in the measured time
  size_t latency_count, send_delay_count;
  uint32_t *lost_in_second; // open loop only; by when the query was sent, from the second that measure_from is in
} Run;

typedef struct {
  int socket;
  void *tls;
  Slot slot;
  unsigned queries_sent;
  size_t filled;
  uint8_t buffer[2 + 65535];
} Connection;

extern Run run;

// main.c
int64_t now(void);
void sleep_until(int64_t time);
_Noreturn void fail(const char *what);
bool keep_sending(int64_t time);
bool is_measured(int64_t time);
void end_measuring(int64_t time);

// queries.c
void read_queries(const char *path);
bool has_next_query(void);
size_t write_next_query(Slot *slot, uint16_t id, uint8_t *out);
bool check_reply(const Slot *slot, const uint8_t *reply, size_t length);

// udp.c and tcp.c
void run_closed_loop(void);
void run_open_loop(void);
void run_tcp(void);

// What is spoken on a connection: framing.c in one program, and https.c in another.
extern const unsigned QUERIES_PER_CONNECTION;
void start_protocol(Connection *connection);
void send_query(Connection *connection, const uint8_t *query, size_t length);
ssize_t read_more(Connection *connection);                          // into the rest of `buffer`, as recv does
const uint8_t *whole_reply(Connection *connection, size_t *length); // NULL until all of it is in `buffer`
