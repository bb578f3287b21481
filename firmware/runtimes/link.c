/* The serial link behind one function, `entry`, so that MakeCode and MicroPython can answer `tinymgm verify`. It is
 * built as Thumb code apart from the scorer, so that it takes no room in a program that does not use the link. */
#include "mgm_link.h"

/* What `entry` can be asked to do. Its `packed` holds the request in the low byte, and an argument above that. A
 * request that returns a size has left that many bytes in `outgoing`, and the caller must send them at once. */
enum request {
    MEMORY_SIZE,
    START,   /* Starts the link. `data` is the scorer's memory, with a model loaded */
    RECEIVE, /* The argument is a byte that has arrived, or -1 if only time has passed. Returns a size */
    REPORT,  /* Reports `data`, the x, y and z that the scorer has just taken, and any decision. Returns a size */
    IS_FED   /* whether the host is feeding the model, in which case the sensor's samples must not be pushed */
};

typedef struct {
    uint32_t millis; /* the time, which the caller writes here if it has a clock */
    uint8_t outgoing[4 * MGM_LINK_MAX_FRAME];
    int outgoing_size, arrived;
    bool is_fed;
    mgm_link_t link;
} port_t;

static int read_byte(void *context)
{
    port_t *const port = (port_t *)context;
    const int byte = port->arrived;
    port->arrived = -1;
    return byte;
}

static int write_bytes(void *context, const uint8_t *bytes, int size)
{
    port_t *const port = (port_t *)context;
    int taken = 0;
    while (taken < size && port->outgoing_size < (int)sizeof port->outgoing) {
        port->outgoing[port->outgoing_size++] = bytes[taken++];
    }
    return taken;
}

__attribute__((section(".entry"))) int32_t entry(const void *code, void *memory, void *data, int32_t packed)
{
    port_t *const port = (port_t *)memory;
    (void)code;
    switch ((enum request)(packed & 0xFF)) {
    case MEMORY_SIZE: return (int32_t)sizeof *port;
    case START: mgm_link_init(&port->link, (mgm_t *)data, read_byte, write_bytes, port); break;
    case RECEIVE:
        port->outgoing_size = 0;
        port->arrived = packed >> 8;
        port->is_fed = mgm_link_poll(&port->link, port->millis);
        return port->outgoing_size;
    case REPORT:
        port->outgoing_size = 0;
        mgm_link_report_sample(&port->link, (const int16_t *)data, 3, port->millis, false);
        if (mgm_ready(port->link.model)) mgm_link_report_decision(&port->link);
        return port->outgoing_size;
    case IS_FED: return port->is_fed;
    }
    return 0;
}
