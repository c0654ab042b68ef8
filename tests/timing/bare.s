@ Start-up for programs in assembly, whose counts then depend on no compiler.
@ They define `main`, may define handlers, and leave words at RESULTS with `report`.
    .syntax unified
    .thumb
    .equ RESULTS, 0x20004000
    .equ CYCCNT, 0xE0001004
    .equ FLASH_ACR, 0x40023C00
    .equ SYST_CSR, 0xE000E010
    .equ ICSR, 0xE000ED04

    .macro set register, value
    movw \register, #:lower16:\value
    movt \register, #:upper16:\value
    .endm

    .macro poke address, value
    set r3, \address
    set r4, \value
    str r4, [r3]
    .endm

    .macro function name
    .balign 16
    .global \name
    .thumb_func
\name:
    .endm

    .section .vectors, "a"
    .word 0x20010000, reset, 0, halt, 0, 0, 0, 0, 0, 0, 0, svc_handler, 0, 0, pendsv_handler
    .word systick_handler

    .text
    function reset
    poke 0xE000EDFC, 1 << 24 @ TRCENA
    poke 0xE0001000, 1 @ CYCCNTENA
    poke 0xE000ED88, 0xF00000 @ the FPU
    poke RESULTS, 0
    set r0, ram_code_in_flash
    set r1, ram_code_start
    set r2, ram_code_bytes
1:  cbz r2, 2f
    subs r2, #1
    ldrb r3, [r0, r2]
    strb r3, [r1, r2]
    b 1b
2:  bl main
    function halt
    wfi
    b halt

@ Appends r0 to the results, whose first word is their number.
    function report
    set r1, RESULTS
    ldr r2, [r1]
    adds r2, #1
    str r2, [r1]
    str r0, [r1, r2, lsl #2]
    bx lr
