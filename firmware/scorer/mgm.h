/* What every exported model shares. Part of tinymgm (MIT licence). */
#ifndef MGM_H
#define MGM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MGM_SCORER_VERSION 3
#define MGM_UNKNOWN (-1)
#define MGM_AS_TRAINED 50 /* the default sensitivity */

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "tinymgm reads a model's bytes in place, which needs a little-endian processor"
#endif

/* The scorer lives in headers, so that a model is one file to compile and links only the parts that it uses. Two kinds
 * of function are not inlined: MGM_STEP ones, whose loops need all of a small core's registers, and MGM_RARE ones,
 * which are compiled for size. */
#if defined(__GNUC__)
#define MGM_INLINE static inline __attribute__((always_inline))
#define MGM_STEP static __attribute__((noinline, unused))
#define MGM_RARE static __attribute__((noinline, unused, cold))
#define MGM_ANY_TYPE __attribute__((may_alias))
#define MGM_LIKELY(condition) __builtin_expect(condition, 1)
#else
#define MGM_INLINE static inline
#define MGM_STEP static inline
#define MGM_RARE static inline
#define MGM_ANY_TYPE
#define MGM_LIKELY(condition) (condition)
#endif

/* An AVR copies constants to RAM unless they are marked MGM_FLASH. Those that are marked stay in program memory, and
 * must be read with MGM_READ. */
#if defined(__AVR__)
#include <avr/pgmspace.h>
#define MGM_FLASH PROGMEM
#define MGM_READ(field)                                                       \
    ((__typeof__((field) + 0))(sizeof(field) == 1   ? pgm_read_byte(&(field)) \
                               : sizeof(field) == 2 ? pgm_read_word(&(field)) \
                                                    : pgm_read_dword(&(field))))
#else
#define MGM_FLASH
#define MGM_READ(field) (field)
#endif

/* The start of one stream's state. Its working memory follows, laid out as the model says. The fields are private. */
typedef struct {
    const struct mgm_header *model;
    uint16_t samples_left; /* samples that are still needed to complete the tick */
    bool decided;          /* whether the latest tick gave a decision */
    int8_t label, event;
    uint8_t confidence, sensitivity;
    int8_t near_miss; /* the class of a near miss that nobody has asked for yet, or MGM_UNKNOWN */
    uint8_t near_confidence;
    uint8_t ticks;  /* ticks since the reset, modulo 256 */
    uint8_t calm;   /* calm ticks in a row, counted until the bank rests */
    uint8_t rest;   /* an mgm_rest_t */
    uint8_t newest; /* the offset in bytes of the history's newest entries, from the model's `history_at` */
    bool started;
    bool in_burst;   /* whether a way that decides between pauses is in the middle of a motion */
    uint32_t way[4]; /* the way to decide keeps a struct of its own here, which starts as zeros */
} mgm_state_t;

/* Sets `size` bytes to zero. They are written as volatile, or the compiler would call the C library's memset. */
MGM_RARE void mgm_clear(volatile void *start, size_t size)
{
    while (size) ((volatile uint8_t *)start)[--size] = 0;
}

/* Copies `size` bytes, the last first, so `to` may overlap the end of `from`. Volatile, or it would be memmove. */
MGM_RARE void mgm_copy(volatile void *to, const void *from, size_t size)
{
    while (size--) ((volatile uint8_t *)to)[size] = ((const uint8_t *)from)[size];
}

/* Reads a little-endian number of 2 or 4 bytes. */
static inline uint32_t mgm_number(const uint8_t *bytes, uint8_t size)
{
    const uint32_t low = bytes[0] | (uint32_t)bytes[1] << 8;
    return size == 2 ? low : low | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline void mgm_put_number(uint8_t *bytes, uint32_t number, uint8_t size)
{
    for (; size; size--, number >>= 8) *bytes++ = (uint8_t)number;
}

/* Carries zlib's CRC-32, which starts at 0, on over a little-endian number of 1 to 4 bytes. */
static inline uint32_t mgm_crc(uint32_t crc, uint32_t number, uint8_t size)
{
    crc = ~crc ^ number;
    for (int left = 8 * size; left; left--) crc = crc & 1 ? crc >> 1 ^ UINT32_C(0xEDB88320) : crc >> 1;
    return ~crc;
}

/* dividend / divisor, capped at what `bits` bits hold. It is long division, as small cores cannot divide. */
static inline uint8_t mgm_quotient(uint32_t dividend, uint32_t divisor, int bits)
{
    unsigned quotient = 0;
    for (int bit = bits - 1; bit >= 0; bit--) {
        quotient <<= 1;
        if (dividend >> bit >= divisor) {
            dividend -= divisor << bit;
            quotient++;
        }
    }
    return (uint8_t)quotient;
}

#endif
