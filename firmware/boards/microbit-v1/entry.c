/* Some nRF51s start with RAM blocks off (anomaly 16), the stack's among them, so this cannot be C. */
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
