/* The first code to run. It switches on all the RAM, as some nRF51s start with blocks of it off (Nordic's anomaly 16).
 * It is written in assembly because C needs the stack, which lies in one of those blocks. */
__attribute__((naked)) void entry(void)
{
    __asm__(".syntax unified\n"
            "ldr r0, =0x40000524\n"
            "movs r1, #3\n"
            "str r1, [r0]\n"        /* the register RAMON, for blocks 0 and 1 */
            "str r1, [r0, #0x30]\n" /* the register RAMONB, for blocks 2 and 3 */
            "bl reset\n"
            ".ltorg");
}
