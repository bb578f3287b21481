"""The repetition counter's C, on its own."""

from tinymgm_codegen.sources import firmware_files


def counter_files(counter):
    """`start()` resets it, and `step(sample)` returns the total."""
    return firmware_files("scorer/mgm_counter.h") | {
        "harness.c": f"""#include "mgm_counter.h"
static mgm_counter_t counter;
static mgm_counter_t fresh;
void start(void) {{ counter = fresh; }}
int step(const int16_t *sample) {{
    mgm_counter_push(&counter, sample, {", ".join(map(str, counter.arguments))});
    return (int)counter.total;
}}
"""
    }
