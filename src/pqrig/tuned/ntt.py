"""ML-DSA's NTT and its inverse, in four passes of two merged layers each.

A pass works on groups of four coefficients, which leaves registers for the three twiddle factors
that a block of groups shares. Those passes multiply by Barrett's method, where the butterfly's
addition is free. In the pass over neighbours, each group has factors of its own, and Montgomery's
method halves what must be read from flash. Sums are never reduced on the way; kernels.h states the
bounds that this gives.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from pqrig.tuned.assembly import Assembly, group
from pqrig.tuned.modular import (
    COEFFICIENTS,
    MONTGOMERY_FACTOR,
    Q_INVERSE,
    Q,
    barrett_constants,
    montgomery_constant,
    montgomery_reduce,
    zeta,
)

_POINTER = "r0"
_A, _B, _C, _D = _GROUP = ("r1", "r2", "r3", "r4")
_SPARE = "r5"
_TWIDDLES = ("r6", "r7", "r8", "r9", "r10", "r11")
_Q = "r12"
#: The end of a block, or in the pass over neighbours the place in the table.
_CURSOR = "lr"
# Montgomery passes need fewer twiddle registers, and use the others for these.
_SCALE, _Q_INVERSE = _TWIDDLES[4:]
_TABLE_SLOT, _END_SLOT = "[sp]", "[sp, #4]"
_UNROLLED = 4
_POLYNOMIAL_BYTES = 4 * COEFFICIENTS
#: mldsa-native's inverse leaves a Montgomery factor, which undoes the pointwise product's.
_INVERSE_SCALE = MONTGOMERY_FACTOR * pow(COEFFICIENTS, -1, Q)


@dataclass(frozen=True)
class _Butterflies:
    """The arithmetic on one group."""

    instructions: list[str]
    #: Where the four results end. The last to be finished is in the spare register.
    results: Sequence[str]
    #: A block's table entry, from the factors of its outer butterflies and its two inner ones.
    constants: Callable[[int, int, int], list[int]]


def forward(asm: Assembly, name: str = "mldsa_ntt", *, barrett: bool = True) -> None:
    outer = _forward_barrett() if barrett else _forward_montgomery()
    with _transform(asm, name) as table:
        if not barrett:
            asm.constant(_Q_INVERSE, Q_INVERSE)
        for stride in (64, 16, 4):
            table += _pass(asm, stride, outer, zeta)
        asm.constant(_Q_INVERSE, Q_INVERSE)
        table += _pass(asm, 1, _forward_montgomery(), zeta)


def inverse(asm: Assembly) -> None:
    def inverse_zeta(index: int) -> int:
        return pow(zeta(index), -1, Q)

    with _transform(asm, "mldsa_inverse_ntt") as table:
        asm.constant(_Q_INVERSE, Q_INVERSE)
        asm.constant(_SCALE, *montgomery_constant(_INVERSE_SCALE))
        table += _pass(asm, 1, _inverse_montgomery(), inverse_zeta)
        for stride in (4, 16, 64):
            table += _pass(asm, stride, _inverse_barrett(reduce=stride == 64), inverse_zeta)


@contextmanager
def _transform(asm: Assembly, name: str) -> Iterator[list[int]]:
    table: list[int] = []
    with asm.function(name, frame_bytes=12):
        asm.constant(_SPARE, f"{name}_twiddles")
        asm(f"str {_SPARE}, {_TABLE_SLOT}")
        asm(f"add {_POINTER}, #{_POLYNOMIAL_BYTES}", f"str {_POINTER}, {_END_SLOT}")
        asm.constant(_Q, Q)
        yield table
    asm.table(f"{name}_twiddles", table)


def _pass(
    asm: Assembly, stride: int, butterflies: _Butterflies, factor: Callable[[int], int]
) -> list[int]:
    """Emit two layers on coefficients `stride` apart, and return their part of the table."""
    blocks = COEFFICIENTS // (4 * stride)
    entries = [
        butterflies.constants(factor(index), factor(2 * index), factor(2 * index + 1))
        for index in range(blocks, 2 * blocks)
    ]
    load_twiddles = f"ldmia {_CURSOR}!, {group(_TWIDDLES[: len(entries[0])])}"
    asm(f"sub {_POINTER}, #{_POLYNOMIAL_BYTES}")
    if stride == 1:
        asm(f"ldr {_CURSOR}, {_TABLE_SLOT}")
        with asm.loop(_POINTER, _END_SLOT, _SPARE):
            _groups(asm, butterflies, stride, 4, [load_twiddles])
        asm(f"str {_CURSOR}, {_TABLE_SLOT}")
    else:
        with asm.loop(_POINTER, _END_SLOT, _SPARE):
            asm(f"ldr {_CURSOR}, {_TABLE_SLOT}", load_twiddles, f"str {_CURSOR}, {_TABLE_SLOT}")
            if stride == _UNROLLED:
                _groups(asm, butterflies, stride, 1)
            else:
                asm(f"add {_CURSOR}, {_POINTER}, #{4 * stride}")
                with asm.loop(_POINTER, _CURSOR):
                    _groups(asm, butterflies, stride, 1)
            asm(f"add.w {_POINTER}, #{12 * stride}")
    return [word for entry in entries for word in entry]


def _groups(
    asm: Assembly, butterflies: _Butterflies, stride: int, step: int, before: Sequence[str] = ()
) -> None:
    """Emit some groups, `step` coefficients apart, and move the pointer past them.

    Each result is stored as soon as it is ready, but the last waits for the next group's loads,
    behind which a store is free.
    """
    last_writes = {
        _written(instruction): index for index, instruction in enumerate(butterflies.instructions)
    }
    waiting: list[str] = []
    for first in range(0, _UNROLLED * step, step):
        addresses = [f"[{_POINTER}, #{4 * (first + stride * index)}]" for index in range(4)]
        asm(*before, *map("ldr.w {}, {}".format, _GROUP, addresses), *waiting)
        stores = {
            last_writes[register]: f"str.w {register}, {address}"
            for register, address in zip(butterflies.results, addresses, strict=True)
        }
        waiting = [stores.pop(last_writes[_SPARE])]
        for index, instruction in enumerate(butterflies.instructions):
            asm(instruction, *([stores[index]] if index in stores else []))
    asm(*waiting, f"add.w {_POINTER}, #{4 * _UNROLLED * step}")


def _written(instruction: str) -> str:
    name, *operands = instruction.replace(",", "").split()
    return operands[1 if name in ("smull", "smlal") else 0]


def _barrett_entry(*factors: int) -> list[int]:
    return [word for factor in factors for word in barrett_constants(factor)]


def _montgomery_entry(*factors: int) -> list[int]:
    return [word for factor in factors for word in montgomery_constant(factor)]


def _forward_barrett() -> _Butterflies:
    def butterfly(low: str, high: str, twiddle: int, difference: str) -> list[str]:
        """Leave the sum in `high`."""
        factor, fraction = _TWIDDLES[2 * twiddle : 2 * twiddle + 2]
        return [
            f"smmulr {_SPARE}, {high}, {fraction}",
            f"mla {high}, {high}, {factor}, {low}",
            f"mls {high}, {_SPARE}, {_Q}, {high}",
            f"rsb {difference}, {high}, {low}, lsl #1",
        ]

    outer = butterfly(_A, _C, 0, _A) + butterfly(_B, _D, 0, _B)
    inner = butterfly(_C, _D, 1, _C) + butterfly(_A, _B, 2, _SPARE)
    return _Butterflies(outer + inner, (_D, _C, _B, _SPARE), _barrett_entry)


def _forward_montgomery() -> _Butterflies:
    def butterfly(low: str, high: str, twiddle: int, total: str) -> list[str]:
        return [
            f"smull {_TWIDDLES[3]}, {high}, {high}, {_TWIDDLES[twiddle]}",
            *montgomery_reduce(_TWIDDLES[3], high, _SPARE, _Q, _Q_INVERSE),
            f"sub.w {high}, {low}, {high}",
            f"rsb {total}, {high}, {low}, lsl #1",
        ]

    outer = butterfly(_A, _C, 0, _A) + butterfly(_B, _D, 0, _B)
    inner = butterfly(_A, _B, 1, _A) + butterfly(_C, _D, 2, _SPARE)
    return _Butterflies(outer + inner, (_A, _B, _SPARE, _D), _montgomery_entry)


def _sum_and_difference(low: str, high: str) -> list[str]:
    return [f"sub.w {high}, {low}, {high}", f"rsb {low}, {high}, {low}, lsl #1"]


def _inverse_montgomery() -> _Butterflies:
    """The first two layers. They also scale, which reduces the one sum that is never multiplied."""
    left, right, outer_scaled, outer = _TWIDDLES[:4]

    def multiply(value: str, factor: str) -> list[str]:
        # Each factor serves once, and the first one's register is then free for the low word.
        product = f"smull {left}, {value}, {value}, {factor}"
        return [product, *montgomery_reduce(left, value, _SPARE, _Q, _Q_INVERSE)]

    instructions = [
        *_sum_and_difference(_A, _B), *multiply(_B, left),
        *_sum_and_difference(_C, _D), *multiply(_D, right),
        *_sum_and_difference(_A, _C), *multiply(_A, _SCALE), *multiply(_C, outer_scaled),
        *_sum_and_difference(_B, _D),
        f"smull {left}, {_SPARE}, {_D}, {outer}",
        *montgomery_reduce(left, _SPARE, right, _Q, _Q_INVERSE),
    ]  # fmt: skip

    def entry(of_outer: int, of_left: int, of_right: int) -> list[int]:
        scaled = (factor * _INVERSE_SCALE for factor in (of_left, of_right, of_outer))
        return _montgomery_entry(*scaled, of_outer)

    return _Butterflies(instructions, (_A, _B, _C, _SPARE), entry)


def _inverse_barrett(*, reduce: bool) -> _Butterflies:
    def butterfly(low: str, high: str, twiddle: int, product: str) -> list[str]:
        factor, fraction = _TWIDDLES[2 * twiddle : 2 * twiddle + 2]
        reduction = [
            f"add {_SPARE}, {low}, #{2**22}",
            f"asr.w {_SPARE}, {_SPARE}, #23",
            f"mls {low}, {_SPARE}, {_Q}, {low}",
        ]
        return [
            *_sum_and_difference(low, high),
            *(reduction if reduce and twiddle == 0 else []),
            f"smmulr {_SPARE}, {high}, {fraction}",
            f"mul {high}, {high}, {factor}",
            f"mls {product}, {_SPARE}, {_Q}, {high}",
        ]

    inner = butterfly(_A, _B, 1, _B) + butterfly(_C, _D, 2, _D)
    outer = butterfly(_A, _C, 0, _C) + butterfly(_B, _D, 0, _SPARE)
    return _Butterflies(inner + outer, (_A, _B, _C, _SPARE), _barrett_entry)
