/* One block of code that runs at any address, and starts with its entry. */
SECTIONS {
    .text 0 : { KEEP(*(.entry)) *(.text*) *(.rodata*) . = ALIGN(4); }
    .data : { *(.data*) *(.bss*) *(COMMON) *(.got*) }
    /DISCARD/ : { *(.ARM.exidx*) }
}
ASSERT(SIZEOF(.data) == 0, "error: this code must have no static variables, and no tables of pointers")
