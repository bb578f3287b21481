/* Runs a flash image in simavr, with its serial port on a TCP port of the loopback address. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "chip.h"

/* The chip runs flat out for BUSY_MS after a byte arrives, and otherwise no faster than real time. It is given BOOT_MS
 * to start up before a host is let in. Both are in the chip's own time. */
enum { BUSY_MS = 30, BOOT_MS = 200 };

static bool serve(int host)
{
    int on = 1;
    setsockopt(host, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    for (uint64_t quiet_ms = 0; chip_run_a_millisecond(); quiet_ms++) {
        struct pollfd waiting = {host, POLLIN, 0};
        if (chip.output_size && write(host, chip.output, chip.output_size) < 0) return true;
        chip.output_size = 0;
        if (chip.input_taken < chip.input_size || poll(&waiting, 1, quiet_ms > BUSY_MS) <= 0) continue;
        ssize_t size = read(host, chip.input, CHIP_QUEUE);
        if (size <= 0) return true;
        chip.input_size = (uint32_t)size;
        chip.input_taken = 0;
        quiet_ms = 0;
    }
    return false;
}

static int run(const char *name, uint8_t *flash, uint32_t size)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, length) || listen(listener, 1) ||
        getsockname(listener, (struct sockaddr *)&address, &length)) {
        perror("cannot listen");
        return 1;
    }
    signal(SIGPIPE, SIG_IGN);
    chip_start(name, flash, size);
    for (int ms = 0; ms < BOOT_MS; ms++) chip_run_a_millisecond();
    fprintf(stderr, "waiting for connection on: tcp:127.0.0.1:%d\n", ntohs(address.sin_port));
    for (bool running = true; running;) {
        int host = accept(listener, NULL, NULL);
        running = host >= 0 && serve(host);
        close(host);
    }
    return 1;
}

/* Usage: runner CHIP IMAGE, where CHIP is simavr's name for the AVR, and IMAGE is a file of its flash's bytes. */
int main(int count, char **arguments)
{
    static uint8_t flash[1 << 18];
    FILE *image = count == 3 ? fopen(arguments[2], "rb") : NULL;
    return image ? run(arguments[1], flash, (uint32_t)fread(flash, 1, sizeof flash, image)) : 2;
}
