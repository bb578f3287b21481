/* Some nRF51s start with blocks of RAM switched off (Nordic's anomaly 16). This switches them on. It is written in
 * assembly because C needs the stack, which lies in one of those blocks. */
__attribute__((naked)) void entry(void)
{
    __asm__(".syntax unified\n"
            "ldr r0, =0x40000524\n"
            "movs r1, #3\n"
            "str r1, [r0]\n"        /* RAMON */
            "str r1, [r0, #0x30]\n" /* RAMONB */
            "bl reset\n"
            ".ltorg");
}
