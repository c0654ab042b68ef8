"""Keccak-f1600 for the Cortex-M4, shaped for flash with wait states.

A round does not fit the 1 KB flash cache, so its code streams from flash, 16 bytes in 6 cycles at
168 MHz. Bytes of code therefore count as much as cycles:

- The state moves between two buffers on the stack, where loads and stores have 16-bit encodings.
  Each word is stored beside the four that chi will combine it with, so one LDM can fetch them.
- Rotations are lazy (lazy_rotation.py). Stored words still owe theirs.
- A round is ten half-rows of theta, rho, pi and chi on five words, then a pass over the new words
  for the next round's theta effects. Seven of those ten effects stay in registers.

The first round reads the caller's state and the last writes it; a loop of two rounds lies between.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pqrig.tuned.assembly import Assembly, group
from pqrig.tuned.keccak_state import (
    ROUNDS,
    STATE_BYTES,
    Word,
    rho_pi_source,
    rotation_source,
    round_constants,
)
from pqrig.tuned.lazy_rotation import LazyLogic, Value

#: A column's x, or a row's y, and the half.
Half = tuple[int, int]

_WORK = ("r0", "r1", "r2", "r3", "r4", "r5")
_EFFECTS = ("r8", "r9", "r10", "r11", "r12", "lr", "r6")
_POINTER = "r7"

# The frame: two buffers, a slot for each effect, and three pointers.
_SPILLED_EFFECTS = 2 * STATE_BYTES
_STATE_SLOT = f"[sp, #{_SPILLED_EFFECTS + 40}]"
_CONSTANTS_SLOT = f"[sp, #{_SPILLED_EFFECTS + 44}]"
_END_SLOT = f"[sp, #{_SPILLED_EFFECTS + 48}]"
_FRAME_BYTES = _SPILLED_EFFECTS + 52


@dataclass(frozen=True)
class Shape:
    #: Fetch a half-row with one LDM (2 bytes, 6 cycles) instead of five LDRs (10 bytes, 5 cycles).
    load_multiple: bool = True
    #: The order of half-rows, chosen so that few effects have to be reloaded.
    half_rows: tuple[Half, ...] = (
        (1, 0), (0, 1), (2, 1), (3, 0), (4, 1), (0, 0), (2, 0), (1, 1), (4, 0), (3, 1),
    )  # fmt: skip
    #: Where the pass over the columns starts.
    first_column: Half = (4, 1)
    section: str = ".text"


def permutation(asm: Assembly, shape: Shape, name: str = "keccak_permute") -> None:
    asm.table(f"{name}_constants", round_constants())
    with asm.function(name, _FRAME_BYTES, shape.section):
        _Permutation(asm, shape).emit(f"{name}_constants")


class _Permutation:
    def __init__(self, asm: Assembly, shape: Shape) -> None:
        self._asm = asm
        self._shape = shape
        self._logic = LazyLogic(asm)
        #: For each half-row, the words that it is made from and their rotations.
        self._inputs = [
            [rho_pi_source(Word(x, y, half)) for x in range(5)] for y, half in shape.half_rows
        ]
        self._slots = [word for inputs in self._inputs for word, _ in inputs]
        #: What the stored words owe.
        self._owed = dict.fromkeys(self._slots, 0)
        self._effects: dict[Half, Value] = {}
        self._spilled_owed: dict[Half, int] = {}
        #: A store costs nothing if it follows a load, so stores wait here for one.
        self._waiting: list[tuple[Value, str]] = []

    def emit(self, constants: str) -> None:
        asm = self._asm
        asm(f"mov {_POINTER}, r0", f"str r0, {_STATE_SLOT}")
        asm.constant("r0", constants)
        asm(f"str r0, {_CONSTANTS_SLOT}", f"adds r0, #{8 * (ROUNDS - 2)}", f"str r0, {_END_SLOT}")
        self._theta_effects(None, {})
        self._theta_effects(0, self._half_rows(None, 0, round_in_pass=0))
        at_entry = (dict(self._effects), dict(self._spilled_owed), dict(self._owed))
        start = asm.label()
        self._theta_effects(1, self._half_rows(0, 1, round_in_pass=1))
        self._theta_effects(0, self._half_rows(1, 0, round_in_pass=2))
        assert at_entry == (self._effects, self._spilled_owed, self._owed)
        asm(f"ldr r0, {_CONSTANTS_SLOT}", f"ldr r1, {_END_SLOT}", "adds r0, #16")
        asm(f"str r0, {_CONSTANTS_SLOT}", "cmp r0, r1", f"bne {start}")
        asm(f"ldr {_POINTER}, {_STATE_SLOT}")
        self._half_rows(0, None, round_in_pass=1)

    def _half_rows(
        self, source: int | None, target: int | None, round_in_pass: int
    ) -> dict[Half, Value]:
        """Emit a round, given theta's effects. Return the new words that are still in registers."""
        owed_before, self._owed = self._owed, {}
        multiple = self._shape.load_multiple and None not in (source, target)
        if multiple:
            self._asm(f"add {_POINTER}, sp, #{STATE_BYTES * (source or 0)}")
        for index, (y, half) in enumerate(self._shape.half_rows):
            inputs = self._inputs[index]
            registers = [self._logic.take(_WORK) for _ in inputs]
            if multiple:
                self._asm(f"ldmia {_POINTER}!, {group(registers)}")
            else:
                for register, (word, _) in zip(registers, inputs, strict=True):
                    self._asm(f"ldr {register}, {self._address(source, word)}")
            # Seven 32-bit instructions follow. The store is 16 bits, so it can align them.
            if not (multiple and self._asm.is_aligned):
                self._store_one()
            self._asm.align()
            row = [
                self._logic.xor(
                    register, self._effects[word.x, word.half], Value(register, owed_before[word])
                ).rotated(bits)
                for register, (word, bits) in zip(registers, inputs, strict=True)
            ]
            self._store_one()
            if target is None:
                # Each of chi's results can owe what one of these three owes: nothing.
                row[:3] = map(self._logic.settle, row[:3])
            kept = self._chi(row, y, half, index, target, 8 * round_in_pass + 4 * half)
        return kept

    def _chi(
        self, row: list[Value], y: int, half: int, index: int, target: int | None, constant: int
    ) -> dict[Half, Value]:
        """Emit chi and iota on one half-row. `constant` is the offset of iota's word."""
        logic = self._logic
        reloads = self._make_room(index + 1)
        is_last = index == len(self._inputs) - 1
        keep = is_last and target is not None
        kept = {}
        for x, finished in ((2, ()), (1, ()), (3, (3,)), (4, (4,)), (0, (0, 1, 2))):
            word = Word(x, y, half)
            mask = logic.and_not(logic.take(_WORK), row[(x + 2) % 5], row[(x + 1) % 5])
            register = logic.take(_EFFECTS) if keep else mask.register
            first, second = (row[x], mask) if row[x].owed == 0 else (mask, row[x])
            result = logic.xor(register, first, second)
            logic.release(*(row[done] for done in finished), *([mask] if keep else []))
            if y == 0 and x == 3:
                iota = Value(logic.take(_WORK))
                self._asm(f"ldr {iota.register}, {_CONSTANTS_SLOT}")
            elif y == 0 and x == 4:
                self._asm(f"ldr {iota.register}, [{iota.register}, #{constant}]")
            elif y == 0 and x == 0:
                result = logic.xor(register, result, iota)
                logic.release(iota)
            self._asm(*reloads)
            reloads = []
            self._owed[word] = result.owed
            if keep:
                kept[x, half] = result
            else:
                self._waiting.append((result, self._address(target, word)))
                if x != 0 or is_last:
                    self._store_one()
        return kept

    def _uses(self, start: int) -> list[Half]:
        """Return the effects that half-rows from `start` on need, in order."""
        return [(word.x, word.half) for inputs in self._inputs[start:] for word, _ in inputs]

    def _make_room(self, index: int) -> list[str]:
        """Return the loads of the effects that a half-row lacks, evicting those needed last."""
        uses = self._uses(index)
        for effect in set(self._effects) - set(uses):
            self._logic.release(self._effects.pop(effect))
        loads = []
        for effect in uses[:5]:
            if effect in self._effects:
                continue
            if not self._logic.free(_EFFECTS):
                evicted = max(self._effects, key=uses.index)
                value = self._effects.pop(evicted)
                if evicted not in self._spilled_owed:
                    self._asm(f"str {value.register}, {_effect_slot(evicted)}")
                    self._spilled_owed[evicted] = value.owed
                self._logic.release(value)
            self._effects[effect] = Value(self._logic.take(_EFFECTS), self._spilled_owed[effect])
            loads.append(f"ldr {self._effects[effect].register}, {_effect_slot(effect)}")
        return loads

    def _theta_effects(self, buffer: int | None, kept: dict[Half, Value]) -> None:
        """Emit theta's ten effects. Each joins two column parities, which thus form a ring."""
        logic = self._logic
        x, half = self._shape.first_column
        ring = [((x + 2 * step) % 5, (half + step) % 2) for step in range(10)]
        resident = list(dict.fromkeys(self._uses(0)))[: len(_EFFECTS)]
        self._spilled_owed = {}
        kept_y = self._shape.half_rows[-1][0]
        unread = [
            Word(x, y, half)
            for x, half in ring
            for y in range(5)
            if (x, half) not in kept or y != kept_y
        ]
        loaded: list[Value] = []
        unstored = [column for column in ring if column in kept]

        def store_kept() -> None:
            x, half = unstored.pop(0)
            self._asm(
                f"str {kept[x, half].register}, {self._address(buffer, Word(x, kept_y, half))}"
            )

        def next_word() -> Value:
            if not loaded:
                while unread and logic.free(_WORK):
                    word = unread.pop(0)
                    loaded.append(Value(logic.take(_WORK), self._owed[word]))
                    self._asm(f"ldr {loaded[-1].register}, {self._address(buffer, word)}")
                if unstored and not self._waiting:
                    store_kept()
                self._store_one()
                self._asm.align()
            return loaded.pop(0)

        def combine(first: Value, second: Value, spent: list[Value], pool: Sequence[str]) -> Value:
            logic.release(*spent)
            reusable = [value.register for value in spent if value.register in pool]
            return logic.xor(logic.take([*reusable, *pool, *_WORK]), first, second)

        def parity(column: Half) -> Value:
            total = kept.get(column) or next_word()
            for remaining in reversed(range(4)):
                pair = sorted([total, next_word()], key=lambda value: value.owed != 0)
                if column in unstored:
                    store_kept()
                total = combine(pair[0], pair[1], pair, _WORK if remaining else _EFFECTS)
            # Lane (0, 0) never rotates, so columns 0 and 3 owe nothing. With column 4 settled too,
            # every effect has a side that owes the same in each round.
            return logic.settle(total) if column[0] == 4 else total

        parities = [parity(ring[0])]
        for step, (x, half) in enumerate(ring):
            parities.append(parity(ring[step + 1]) if step < 9 else parities[0])
            left, right = parities[-2:]
            spent = [left, right] if step == 9 else [left] if step else []
            right = right.rotated(rotation_source(1, half)[1])
            first, second = (left, right) if x in (0, 3, 4) else (right, left)
            effect = ((x + 1) % 5, half)
            if effect in resident:
                self._effects[effect] = combine(first, second, spent, _EFFECTS)
            else:
                value = combine(first, second, spent, _WORK)
                self._spilled_owed[effect] = value.owed
                self._waiting.append((value, _effect_slot(effect)))
        while self._waiting:
            self._store_one()
        for effect, value in self._effects.items():
            if value.register in _WORK:
                self._effects[effect] = Value(logic.take(_EFFECTS), value.owed)
                self._asm(f"mov {self._effects[effect].register}, {value.register}")
                logic.release(value)

    def _address(self, buffer: int | None, word: Word) -> str:
        """Buffer None is the caller's state."""
        if buffer is None:
            return f"[{_POINTER}, #{word.offset}]"
        return f"[sp, #{STATE_BYTES * buffer + 4 * self._slots.index(word)}]"

    def _store_one(self) -> None:
        if self._waiting:
            value, address = self._waiting.pop(0)
            self._asm(f"str {value.register}, {address}")
            self._logic.release(value)


def _effect_slot(effect: Half) -> str:
    return f"[sp, #{_SPILLED_EFFECTS + 8 * effect[0] + 4 * effect[1]}]"
