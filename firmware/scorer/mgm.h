/* What every exported model shares. Part of tinymgm (MIT licence). */
#ifndef MGM_H
#define MGM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MGM_SCORER_VERSION 1
#define MGM_UNKNOWN (-1)

#if defined(__GNUC__)
#define MGM_INLINE static inline __attribute__((always_inline))
#define MGM_NOINLINE __attribute__((noinline))
#else
#define MGM_INLINE static inline
#define MGM_NOINLINE
#endif

/* An AVR copies constants to RAM unless they are marked, and then reads them with instructions of their own. */
#if defined(__AVR__)
#include <avr/pgmspace.h>
#define MGM_FLASH PROGMEM
#define MGM_READ8(address) pgm_read_byte(address)
#define MGM_READ16(address) pgm_read_word(address)
#define MGM_READ32(address) pgm_read_dword(address)
#else
#define MGM_FLASH
#define MGM_READ8(address) (*(address))
#define MGM_READ16(address) (*(address))
#define MGM_READ32(address) (*(address))
#endif

#endif
