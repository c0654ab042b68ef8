"""Each rule of the cycle model, on short sequences whose cost follows from its source by hand."""

import re
from dataclasses import dataclass

import pytest

from pqrig.common.resources import resource

RULES = re.findall(r"^RULE\((\w+)", resource("timing/rules.def").read_text(), re.MULTILINE)
PREFETCH, INSTRUCTION_CACHE, DATA_CACHE = 1 << 8, 1 << 9, 1 << 10
ACCELERATED = 5 | PREFETCH | INSTRUCTION_CACHE | DATA_CACHE
CLEAR_CACHES = 3 << 11


@dataclass(frozen=True)
class Case:
    """`body` takes `cycles` more than `baseline`. Both start a flash line, with a full queue.

    r0 and r1 point into SRAM1, and the word at r0 holds r0; r2 is 0 and Z is set. r9 points into
    SRAM2, r10 into CCM, r11 into flash and r12 at APB1. r3 and r4 are free.
    """

    body: str
    cycles: int
    rule: str = ""
    setup: str = ""
    baseline: str = ""
    flash_acr: int = 0
    #: The last of this many passes counts.
    passes: int = 1
    #: Where the code runs, if in RAM.
    base: int | None = None


def lines(count, first="add.w r3, r3, #1"):
    return f".rept {count}; {first}; add.w r3, r3, #1; add.w r3, r3, #1; add.w r3, r3, #1; .endr"


def eight_more_lines(cycles, rule, first="add.w r3, r3, #1", **options):
    return Case(lines(16, first), cycles, rule, baseline=lines(8, first), **options)


def divide(instruction, dividend, divisor, cycles):
    setup = f"set r3, {dividend & 0xFFFFFFFF}; set r4, {divisor & 0xFFFFFFFF}"
    return Case(f"{instruction} r3, r3, r4", cycles, "divide", setup)


WIDE = "add.w r4, r4, #1"
TARGET = "adr.w r3, 1f + 1"
JOIN_CCM = "ldr r3, [r10]"
USE_FPU = "vmov s0, r2"
NO_LAZY_STACKING = "poke 0xE000EF34, 1 << 31"
HANDLER_USES_FPU = "movs r2, #1"
HIT, MISS = "ldr r3, [r11]", "ldr r4, [r11, #16]"
MASKS = "movs r3, #0x40; movs r4, #0x20"
UNMASK = "msr basepri, r2"
SLOW_APB1 = "poke RCC_CFGR, 5 << 10; ldr r3, [r12]"
#: A word, copied over and over from SRAM1 to SRAM2.
START_COPY = """
    poke 0x40023830, 1 << 22 | 1 << 20
    poke DMA2 + 0x08, 0x3F
    poke DMA2 + 0x14, 1000
    poke DMA2 + 0x18, 0x20003000
    poke DMA2 + 0x1C, 0x2001D000
    poke DMA2 + 0x10, 2 << 6 | 1
"""
PEND = "cpsid i; poke ICSR, {}"
CASES = {
    "arithmetic": Case("adds r3, #1; eor.w r4, r3, r3, ror #7; lsls r3, r4", 3),
    "multiplies": Case("mul r3, r4, r4; mla r3, r4, r3, r3; umull r3, r4, r3, r4", 3),
    "dsp": Case("umaal r3, r4, r2, r2; smlad r3, r4, r4, r3; qadd r3, r3, r4; sel r3, r3, r4", 4),
    "divide by zero": divide("udiv", 7, 0, 2),
    "divide a smaller number": divide("udiv", 1, 16, 3),
    "divide to one bit": divide("udiv", 15, 8, 5),
    "divide to five bits": divide("udiv", 16, 1, 6),
    "divide to 32 bits": divide("udiv", 0xFFFFFFFF, 1, 12),
    "divide a negative number": divide("sdiv", -8, 1, 5),
    "divide by minus one": divide("sdiv", 8, -1, 6),
    "masking": Case("cpsid i", 2, "raised_priority"),
    "masking again": Case("cpsid i; cpsie i", 2, setup="cpsid i"),
    "a higher base priority twice": Case(
        f"msr basepri, r3; msr basepri_max, r4; {UNMASK}", 5, "raised_priority", MASKS
    ),
    "a lower base priority": Case(f"msr basepri, r4; msr basepri, r3; {UNMASK}", 4, setup=MASKS),
    "one load": Case("ldr r3, [r0]", 2),
    "three loads": Case("ldr r3, [r0]; ldr r4, [r1]; ldr r3, [r0, r2]", 4, "load_pipelining"),
    "load, store": Case("ldr r3, [r0]; str r3, [r1]", 2, "load_pipelining"),
    "two memories": Case(
        "ldr.w r3, [r0]; ldr.w r4, [r10]", 4, "pipelining_within_memory", JOIN_CCM
    ),
    "SRAM1, SRAM2": Case("ldr.w r3, [r0]; ldr.w r4, [r9]", 4, "bus_arbitration"),
    "load, nop": Case("ldr r3, [r0]; nop", 2, "nop_absorption"),
    "load, compare": Case("ldr r3, [r0]; cmp r4, r4", 3),
    "fresh base": Case("mov r3, r0; ldr r4, [r3]", 4, "address_stall"),
    "fresh index": Case("movs r3, #4; ldr r4, [r0, r3]", 4, "address_stall"),
    "loaded base": Case("ldr r3, [r0]; ldr r4, [r3]", 4, "address_stall"),
    "one indexed base": Case("ldr r3, [r0], #4; ldr r4, [r0], #4", 4, "address_stall"),
    "two indexed bases": Case("ldr r3, [r0], #4; ldr r4, [r1], #4", 3),
    "two stores": Case("str r3, [r1]; str r4, [r1, #4]", 2, "write_buffer"),
    "write buffer off": Case("str r3, [r1]", 2, setup="poke 0xE000E008, 2"),
    "store, load": Case("str r3, [r1]; ldr r4, [r0]", 4, "load_after_store"),
    "indexed store": Case("str r3, [r1, r2]", 2, "register_offset_store"),
    "indexed store, nop": Case("str r3, [r1, r2]; nop", 2, "nop_absorption"),
    "odd halfword": Case("ldrh r3, [r0, #1]", 3, "unaligned_access"),
    "even word": Case("ldr r3, [r0, #2]", 3, "unaligned_access"),
    "odd word": Case("ldr r3, [r0, #1]", 4, "unaligned_access"),
    "two words": Case("ldrd r3, r4, [r0]; strd r3, r4, [r1]", 6, "multiple_transfer"),
    "push, pop": Case("push {r0-r3}; pop {r0-r3}", 10, "multiple_transfer"),
    "CCM": Case("ldr r3, [r10]", 2, setup=JOIN_CCM),
    "CCM after flash": Case("ldr r3, [r10]", 3, "ccm_turn", "ldr r3, [r11]"),
    "flash after CCM": Case("ldr r3, [r11]", 2, setup=JOIN_CCM),
    "SRAM2": Case("ldr r3, [r9]", 3, "bus_arbitration"),
    "SRAM2 twice": Case("ldr r3, [r9]; ldr r4, [r9]", 4, "bus_arbitration"),
    "stores to SRAM2 and SRAM1 in turn": Case(
        ".rept 4; str.w r3, [r9]; str.w r3, [r0, #4]; .endr",
        2 * 4,
        "bus_rejoining",
        baseline=".rept 2; str.w r3, [r9]; str.w r3, [r0, #4]; .endr",
    ),
    "SRAM2 store, load": Case("str r3, [r9]; ldr r4, [r0]", 5, "load_after_store"),
    "SRAM2 store, constant": Case("str r3, [r9]; ldr r4, [r11]", 4, "load_behind_store"),
    "SRAM2 store, CCM": Case("str r3, [r9]; ldr r4, [r10]", 5, setup=JOIN_CCM),
    "APB read": Case("ldr r3, [r12]", 4, "apb_wait_states"),
    # Each misses an edge of the clock, which is a quarter of the core's, by two cycles.
    "slow APB reads with gaps": Case(
        ".rept 4; ldr r3, [r12]; nop.w; .endr",
        2 * 12,
        "apb_clock_edge",
        SLOW_APB1,
        ".rept 2; ldr r3, [r12]; nop.w; .endr",
    ),
    "SRAM1 during a copy": Case("ldr r3, [r0]", 3, "dma_contention", START_COPY),
    "SRAM2 during a copy": Case("ldr r3, [r9]", 4, "dma_contention", START_COPY),
    "CCM during a copy": Case("ldr r3, [r10]", 2, setup=f"{START_COPY}; {JOIN_CCM}"),
    "SRAM1 after a copy": Case("ldr r3, [r0]", 2, setup=f"{START_COPY}; poke DMA2 + 0x10, 0"),
    "APB write": Case("str r2, [r12]", 1, "write_buffer"),
    "aligned after a load": Case(f"ldr.w r3, [r0]; {WIDE}; {WIDE}; {WIDE}", 5),
    "unaligned after a load": Case(f"ldr r3, [r0]; {WIDE}; {WIDE}; {WIDE}", 6, "held_fetch"),
    "unaligned after a store": Case(f"str r3, [r1]; {WIDE}; {WIDE}; {WIDE}", 5, "held_fetch"),
    "unaligned alone": Case(f"movs r3, r3; {WIDE}; {WIDE}; {WIDE}", 4),
    "folded IT": Case("cmp r2, r2; it eq; addeq r3, r3", 2, "it_folding"),
    "IT after a wide one": Case("cmp.w r2, r2; it eq; addeq r3, r3", 3),
    "folding off": Case("cmp r2, r2; it eq; addeq r3, r3", 3, setup="poke 0xE000E008, 4"),
    "skipped": Case("cmp r2, r2; it ne; ldmne r0!, {r3, r4}", 2, "skipped_instruction"),
    "not skipped": Case("cmp r2, r2; it ls; ldmls r0!, {r3, r4}", 4),
    "skipped by two flags": Case("cmp r2, r2; it gt; ldmgt r0!, {r3, r4}", 2),
    "branch": Case("b 1f; nop; 1:", 2, "branch_refill"),
    "taken": Case("beq 1f; nop; 1:", 2, "early_branch"),
    "not taken": Case("bne 1f; nop; 1:", 2),
    "unaligned target": Case(f"b.w 1f; nop; 1: {WIDE}", 4, "fetch_queue"),
    "call, return": Case("bl 1f; b.w 2f; 1: bx lr; nop; 2:", 6, "early_branch"),
    "fresh link register": Case("mov lr, r3; bx lr; 1:", 4, setup=TARGET, baseline="1:"),
    "other register": Case("bx r3; nop; 1:", 3, "branch_refill", TARGET, "1:"),
    "CBZ": Case("cbz r2, 1f; nop; 1:", 3, "branch_refill"),
    "load PC": Case("ldr pc, [r1]; 1:", 5, setup=f"{TARGET}; str r3, [r1]", baseline="1:"),
    "table branch": Case("tbb [pc, r2]; .byte 2, 0, 0, 0", 6, "branch_refill"),
    "independent additions": Case("vadd.f32 s0, s1, s1; vadd.f32 s2, s1, s1", 2),
    "dependent additions": Case("vadd.f32 s0, s1, s1; vneg.f32 s2, s0", 3, "fpu_result_latency"),
    "two fused": Case("vfma.f32 s0, s1, s1; vfma.f32 s2, s1, s1", 4, "fpu_occupancy"),
    "fused chain": Case(".rept 4; vfma.f32 s0, s1, s1; .endr", 10, "fpu_late_addend"),
    "fresh addend": Case("vadd.f32 s0, s1, s1; vmla.f32 s0, s1, s1", 2, "fpu_late_addend"),
    "fresh factor": Case("vadd.f32 s0, s1, s1; vfma.f32 s2, s0, s1", 3, "fpu_result_latency"),
    "float division": Case("vdiv.f32 s0, s1, s1; vmov r3, s0", 16, "fpu_result_latency"),
    "integers meanwhile": Case(f"vsqrt.f32 s0, s1; {lines(2)}; vmov r3, s2", 15, "fpu_occupancy"),
    "aligned additions": Case(".rept 7; vadd.f32 s0, s1, s1; .endr", 7),
    "unaligned additions": Case(
        "movs r3, r3; .rept 7; vadd.f32 s0, s1, s1; .endr", 1 + 7 + 2, "fpu_holds_fetch"
    ),
    "two moves": Case("vmov s0, r3; vmov r4, s1", 2),
    "pair move": Case("vmov r3, r4, s0, s1", 2, "fpu_move_pair"),
    "float transfers": Case("vldr s0, [r0]; vldr s1, [r1]; vstm r1, {s0-s3}", 8),
    # SVC, entry, the handler's two instructions, and exit.
    "entry": Case("svc 0", 1 + 12 + 2 + 10, "exception_entry"),
    "exit": Case("svc 0; svc 0", 2 * 25, "exception_exit"),
    "stacked floats": Case("svc 0", 25 + 2 * 17, "fp_stacking", f"{NO_LAZY_STACKING}; {USE_FPU}"),
    "lazy floats": Case("svc 0", 25, setup=USE_FPU),
    "lazy floats, needed": Case(
        "svc 0", 25 + 2 + 2 * 17, "lazy_fp_stacking", f"{USE_FPU}; {HANDLER_USES_FPU}"
    ),
    "chained": Case(
        f"{PEND.format('5 << 26')}; cpsie i",
        6,
        "tail_chaining",
        baseline=f"{PEND.format('1 << 28')}; cpsie i",
    ),
    # The store that starts SysTick, its period, and waking.
    "sleep": Case(
        "str r4, [r3]; wfi",
        2 + 200 + 5,
        "wake_up",
        "cpsid i; poke SYST_CSR + 4, 199; poke SYST_CSR + 8, 0; set r3, SYST_CSR; movs r4, #7",
    ),
    "wait states": eight_more_lines(8 * 9, "flash_wait_states", flash_acr=5),
    "prefetch": eight_more_lines(8 * 6, "flash_prefetch", flash_acr=5 | PREFETCH),
    "prefetch keeps up": eight_more_lines(8 * 4, "flash_prefetch", flash_acr=3 | PREFETCH),
    "cached code": eight_more_lines(8 * 4, "instruction_cache", flash_acr=ACCELERATED, passes=2),
    "code beyond the cache": Case(
        lines(80), 8 * 6, baseline=lines(72), flash_acr=ACCELERATED, passes=2
    ),
    # The divisions are slow on the first pass, so that no line misses and none is cached.
    "prefetched code": eight_more_lines(
        8 * 6,
        "cache_keeps_only_misses",
        "udiv r3, r4, r2",
        setup="mvn r4, #0; subs r2, r7, #1",
        flash_acr=ACCELERATED,
        passes=2,
    ),
    "conditional branch to a line that misses": Case(
        f"movs r2, #0; beq 1f; {lines(2)}; 1:",
        1,
        "unconfirmed_target",
        baseline=f"movs r2, #0; b 1f; {lines(2)}; 1:",
        flash_acr=5,
    ),
    # Only the last two fetch beyond the line. The first of them has to come back to it.
    "branches within a line": Case(
        ".rept 8; b 1f; 1:; .endr", 8 * 2 + 3 * 5, "flash_wait_states", flash_acr=5
    ),
    "conditional branch to the next instruction": Case("beq 1f; 1:", 2),
    "the same, not taken": Case("bne 1f; 1:", 1),
    "the same, wide": Case("beq.w 1f; 1:", 2),
    "a constant during a prefetch": Case(
        "ldr r3, [r11]; udiv r3, r4, r1",
        5,
        "data_interrupts_prefetch",
        setup="mvn r4, #0; movs r1, #1",
        baseline="ldr r3, [r0]; udiv r3, r4, r1",
        flash_acr=5 | PREFETCH,
    ),
    "constants in two lines": Case(
        "ldr r3, [r11]; ldr r4, [r11, #16]", 3, "data_cache", flash_acr=ACCELERATED, passes=2
    ),
    "uncached constants": Case(
        "ldr r3, [r11]; ldr r4, [r11, #16]",
        3 + 2 * 5,
        "flash_wait_states",
        flash_acr=5 | INSTRUCTION_CACHE,
        passes=2,
    ),
    "hit, miss": Case(f"{HIT}; {MISS}", 4, "miss_after_hit", HIT, flash_acr=DATA_CACHE),
    "miss, hit": Case(f"{MISS}; {HIT}", 3, setup=HIT, flash_acr=DATA_CACHE),
    "hit, other work, miss": Case(f"{HIT}; adds r2, #0; {MISS}", 5, "", HIT, flash_acr=DATA_CACHE),
    # After the load, the request for the next line would go out in the same cycle as the branch's.
    "a branch in time to save a line": Case(
        f"ldr.w r3, [r0]; {WIDE}; b.w 1f; {lines(4)}; {WIDE}; 1:",
        1 - 6,
        "branch_before_refill",
        baseline=f"{WIDE}; {WIDE}; b.w 1f; {lines(4)}; {WIDE}; 1:",
        flash_acr=5,
    ),
    "code in SRAM": eight_more_lines(32 * 2, "system_bus_fetch", base=0x2000_0000),
    "not taken in SRAM": Case(
        f"bne.w 1f; {lines(2)}; 1:",
        2,
        "speculative_fetch",
        baseline=f"nop.w; {lines(2)}",
        base=0x2000_0000,
    ),
    "code in SRAM at zero": eight_more_lines(32, "", flash_acr=ACCELERATED, base=0x0000_0000),
}

PROGRAM = """
    .equ RCC_CFGR, 0x40023808
    .equ DMA2, 0x40026400

    function svc_handler
    cmp r2, #0
    bne 1f
    bx lr
    .balign 4
1:  vmov s0, r2
    bx lr
    .thumb_set pendsv_handler, systick_handler
    function systick_handler
    bx lr

    function restore
    poke RCC_CFGR, 0
    poke DMA2 + 0x10, 0
    poke SYST_CSR, 0
    poke ICSR, 1 << 25
    poke 0xE000E008, 0
    poke 0xE000EF34, 3 << 30
    movs r2, #0
    msr control, r2
    cpsie i
    set r0, 0x20001000
    str r0, [r0]
    set r1, 0x20002000
    set r9, 0x2001C000
    set r10, 0x10000000
    set r11, 0x080F0000
    set r12, 0x40007000
    set r6, CYCCNT
    bx lr
"""
SEQUENCE = """
    .section {section}, "ax"
    function sequence_{number}
    push {{lr}}
    {setup}
    movs r5, #0
    b 8f
    .balign 16
8:  .rept 10; mov r8, r8; .endr
    ldr r5, [r6]
    .rept 5; mov r8, r8; .endr
    {body}
    .rept 6; mov r8, r8; .endr
    ldr r0, [r6]
    subs r0, r5
    pop {{pc}}
"""
CALL = """
    poke FLASH_ACR, 0
    poke FLASH_ACR, {clear}
    poke FLASH_ACR, {case.flash_acr}
    poke 0x40013800, {memory_map}
    movs r7, #{case.passes}
1:  bl restore
    set r5, sequence_{number}
    add r5, #{offset}
    orr r5, #1
    blx r5
    subs r7, #1
    bne 1b
    bl report
"""


@pytest.fixture(scope="module")
def measure(assemble, results_of):
    sequences, calls = [], []
    for case in CASES.values():
        for body in (case.body, case.baseline):
            number, at_zero = len(calls), case.base == 0
            section = ".text" if case.base is None else ".ram_code"
            sequences.append(
                SEQUENCE.format(section=section, number=number, setup=case.setup, body=body)
            )
            calls.append(
                CALL.format(
                    case=case,
                    number=number,
                    clear=CLEAR_CACHES,
                    memory_map=3 if at_zero else 0,
                    offset=0xE000_0000 if at_zero else 0,
                )
            )
    main = ["function main", "poke 0x40023844, 1 << 14 @ SYSCFG's clock", *calls, "b halt"]
    image = assemble("\n".join([PROGRAM, *main, *sequences]))

    def measure_(**timing):
        counts = results_of(image, timing=timing)
        assert len(counts) == 2 * len(CASES), list(CASES)[len(counts) // 2]
        pairs = zip(CASES, counts[::2], counts[1::2], strict=True)
        return {name: body - baseline for name, body, baseline in pairs}

    return measure_


EXPECTED = {name: case.cycles for name, case in CASES.items()}


@pytest.mark.parametrize("stepwise", [False, True])
def test_sequences_cost_what_their_sources_say(measure, stepwise):
    assert measure(stepwise=stepwise) == EXPECTED


@pytest.mark.parametrize("rule", RULES)
def test_removing_a_rule_is_noticed(measure, rule):
    measured = measure(**{rule: False})
    names = [name for name, case in CASES.items() if case.rule == rule]
    assert any(measured[name] != EXPECTED[name] for name in names)
