/* avr-libc 2.0 is written for gcc. These two lines of it need another form for clang, which zig cc is. */
#include <avr/pgmspace.h>
#undef PROGMEM
#define PROGMEM __attribute__((section(".progmem.data")))
#undef pgm_read_dword
#define pgm_read_dword(at) ((uint32_t)pgm_read_word((const char *)(at) + 2) << 16 | pgm_read_word(at))
