/* The board behind emu://. Its caller sets its inputs and moves its clock. cffi reads this file as it is, so the file
 * has no preprocessor directives. */
typedef struct {
    const uint8_t *input;
    uint32_t input_size;
    uint8_t output[4096];
    uint32_t output_size;
    uint32_t millis;
    /* The sensor plays its samples, of 3 or 6 channels, over and over. Without samples there is no sensor. */
    const int16_t *samples;
    uint32_t sample_count, rate_millihz;
    uint16_t range_mg;
    uint8_t channels;
    uint8_t *storage, *journal;
    uint32_t storage_size, journal_size, page_size;
    uint8_t buttons;
    const char *shown;
    uint32_t events;
} desktop_t;

desktop_t *desktop(void);
void desktop_start(void);
/* Runs the firmware until the input is used up and the clock has reached `millis`, and then returns true. It returns
 * false sooner if `output` may overflow: empty that, and call again. */
_Bool desktop_run(uint32_t millis);
