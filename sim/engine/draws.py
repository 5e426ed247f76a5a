"""Common random numbers: each draw is a stateless hash of (key, purpose, person).

Worlds that share a key share their draws, whatever their minds and policies, in whatever order and
on whichever core. The mixing is SplitMix64's (Steele, Lea and Flood 2014).
"""

from functools import partial
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from ..compiling import inlined
from ..network import CONTACT_BLOCK

# A 64-bit hash. Python hands one to compiled code as np.uint64, since a plain int may not fit.
Key = Any

# Purposes. Renumbering changes results; 16 to 39 belong to a society over time.
INCIDENT, SCENARIO_ORDER, VIOLATOR, RATE, COMMON_ACTION, HEEDING, ACTION, TELLING = range(8)
WITNESS = 8  # and the next two: one for each tie
TELLING_OUTSIDER, AUDIENCE = 11, 12
PAIR_BITS = 30
PAIR_MULTIPLIERS = (0x9E3779B1, 0x21F0AAAD, 0x735A2D97)


def new_purpose(name: str) -> int:
    """The number for a new kind of draw, which needs no list that all must share."""
    return crc32(name.encode()) >> 1 | 1 << 30


@inlined
def subkey(key: Key, purpose: int, number: int) -> Key:
    """The key for one purpose and one number (below 2**32), such as a person or a step."""
    place = (np.uint64(purpose) << np.uint64(32)) + np.uint64(number) + np.uint64(1)
    bits = np.uint64(key) + place * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(key: Key, purpose: int, number: int) -> float:
    """A draw from [0, 1)."""
    top: Any = np.int64(subkey(key, purpose, number) >> np.uint64(33))
    return top * 2.0**-31


@inlined
def pick(key: Key, purpose: int, number: int, choices: int) -> int:
    """A draw from 0, 1, ..., choices - 1."""
    top = subkey(key, purpose, number) >> np.uint64(32)
    choice: Any = np.uint32((top * np.uint64(choices)) >> np.uint64(32))
    return choice


def seed_key(seed: int) -> Key:
    """The key from which all of a study's draws follow."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]


class Draws(NamedTuple):
    """The same draws in plain Python."""

    key: int

    def within(self, purpose: int, number: int) -> "Draws":
        bits = (self.key + ((purpose << 32) + number + 1) * 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return Draws(bits ^ bits >> 31)

    def uniform(self, purpose: int, number: int) -> float:
        return (self.within(purpose, number).key >> 33) / 2**31

    def pick(self, purpose: int, number: int, choices: int) -> int:
        return (self.within(purpose, number).key >> 32) * choices >> 32

    def tells(self, teller: int, contact: int, chance: float) -> bool:
        """The draw that `draw_contacts` makes for many contacts at once."""
        high, low = divmod(self.within(TELLING, teller).key, 2**32)
        bits = (contact ^ low) * PAIR_MULTIPLIERS[0] % 2**32
        bits = ((bits ^ bits >> 16) + high) * PAIR_MULTIPLIERS[1] % 2**32
        bits = (bits ^ bits >> 15) * PAIR_MULTIPLIERS[2] % 2**32
        return bits >> 32 - PAIR_BITS < int(chance * 2**PAIR_BITS)


# Gossip spends most of its time on one draw for each of a person's contacts. Numba does not
# vectorise a loop that keeps only some items, so what follows is written in LLVM's portable vector
# instructions. `Draws.tells` is the same hash in plain Python.
LANES = 8

# For each pattern of winning lanes, their numbers first.
_WINNERS_FIRST = np.array(
    [sorted(range(LANES), key=lambda lane: ~mask >> lane & 1) for mask in range(2**LANES)], np.uint8
)
_WORD = ir.IntType(32)
_WORDS, _BYTES = ir.VectorType(_WORD, LANES), ir.VectorType(ir.IntType(8), LANES)


def _each_lane(code: Any, value: Any) -> Any:
    if isinstance(value, int):
        return ir.Constant(_WORDS, [value] * LANES)
    first = code.insert_element(_each_lane(code, 0), value, _WORD(0))
    return code.shuffle_vector(first, first, _each_lane(code, 0))


def _operands(context: Any, code: Any, signature: Any, arguments: Any) -> list[Any]:
    """Arrays as pointers to their data, and numbers as 32-bit words."""
    return [
        context.make_array(kind)(context, code, value).data
        if isinstance(kind, types.Array)
        else context.cast(code, value, kind, types.uint32)
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


def _address(code: Any, data: Any, offset: Any, vector: Any) -> Any:
    return code.bitcast(code.gep(data, [code.zext(offset, ir.IntType(64))]), vector.as_pointer())


def _emit_draws(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
    operands, each = _operands(context, code, signature, arguments), partial(_each_lane, code)
    contacts, low, high, first, weak_from, stop, strong_limit, weak_limit = operands
    winners = _WORD(0)
    for offset in range(0, CONTACT_BLOCK, LANES):
        start = code.add(first, _WORD(offset))
        bits = code.xor(code.load(_address(code, contacts, start, _WORDS), align=4), each(low))
        bits = code.mul(bits, each(PAIR_MULTIPLIERS[0]))
        bits = code.add(code.xor(bits, code.lshr(bits, each(16))), each(high))
        bits = code.mul(bits, each(PAIR_MULTIPLIERS[1]))
        bits = code.mul(code.xor(bits, code.lshr(bits, each(15))), each(PAIR_MULTIPLIERS[2]))

        places = code.add(each(first), ir.Constant(_WORDS, list(range(offset, offset + LANES))))
        is_strong = code.icmp_signed("<", places, each(weak_from))
        limits = code.select(is_strong, each(strong_limit), each(weak_limit))
        won = code.and_(
            code.icmp_signed("<", code.lshr(bits, each(32 - PAIR_BITS)), limits),
            code.icmp_signed("<", places, each(stop)),
        )
        mask = code.zext(code.bitcast(won, ir.IntType(LANES)), _WORD)
        winners = code.or_(winners, code.shl(mask, _WORD(offset)))
    return winners


def _type_draws(
    typing: Any,
    contacts: Any,
    key_low: Any,
    key_high: Any,
    first: Any,
    weak_from: Any,
    stop: Any,
    strong_limit: Any,
    weak_limit: Any,
) -> Any:
    row, limits = (first, weak_from, stop), (strong_limit, weak_limit)
    return types.uint32(contacts, key_low, key_high, *row, *limits), _emit_draws


def _emit_places(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
    places, winners_first, first, winners, kept = _operands(context, code, signature, arguments)
    for offset in range(0, CONTACT_BLOCK, LANES):
        mask = code.and_(code.lshr(winners, _WORD(offset)), _WORD(2**LANES - 1))
        row = _address(code, winners_first, code.mul(mask, _WORD(LANES)), _BYTES)
        start = code.add(_each_lane(code, first), _each_lane(code, offset))
        found = code.add(start, code.zext(code.load(row, align=1), _WORDS))
        code.store(found, _address(code, places, kept, _WORDS), align=4)
        kept = code.add(kept, code.ctpop(mask))
    return kept


def _type_places(
    typing: Any, places: Any, winners_first: Any, first: Any, winners: Any, kept: Any
) -> Any:
    return types.uint32(places, winners_first, first, winners, kept), _emit_places


def _emit_prefetch(context: Any, code: Any, signature: Any, arguments: Any) -> None:
    data = context.make_array(signature.args[0])(context, code, arguments[0]).data
    byte = ir.IntType(8).as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [byte, _WORD, _WORD, _WORD])
    prefetch = code.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    first = code.gep(data, [context.cast(code, arguments[1], signature.args[1], types.uint64)])
    for_reading_soon = [_WORD(0), _WORD(3), _WORD(1)]
    code.call(prefetch, [code.bitcast(first, byte), *for_reading_soon])


def _type_prefetch(typing: Any, array: Any, place: Any) -> Any:
    return types.void(array, place), _emit_prefetch


lowest_bit: Any = trailing_zeros
_draws: Any = intrinsic(_type_draws)
_places: Any = intrinsic(_type_places)
prefetch: Any = intrinsic(_type_prefetch)
"""Start loading an array's item into the processor's cache, so that nothing waits for it."""


@inlined
def prefetch_contacts(contacts: NDArray[np.uint32], first: int) -> None:
    prefetch(contacts, first)
    prefetch(contacts, first + CONTACT_BLOCK // 2)
    prefetch(contacts, first + CONTACT_BLOCK - 1)


@inlined
def draw_contacts(
    key: Key,
    bounds: NDArray[np.uint32],
    contacts: NDArray[np.uint32],
    person: int,
    strong_chance: float,
    weak_chance: float,
    blocks: NDArray[np.uint32],
    filled: int,
) -> int:
    """Draw once per contact, by a hash of `key` and that contact; return the new `filled`.

    Each CONTACT_BLOCK of them adds two entries to `blocks`: its first place in `contacts`, and a
    bit for each that won.
    """
    first, weak_from, stop = bounds[person, 0], bounds[person, 1], bounds[person, 2]
    strong, weak = int(strong_chance * 2**PAIR_BITS), int(weak_chance * 2**PAIR_BITS)
    high = key >> np.uint64(32)
    while first < stop:
        winners = _draws(contacts, key, high, first, weak_from, stop, strong, weak)
        blocks[np.uint64(filled)], blocks[np.uint64(filled + 1)] = first, winners
        first, filled = first + CONTACT_BLOCK, filled + 2
    return filled


@inlined
def winning_places(blocks: NDArray[np.uint32], filled: int, places: NDArray[np.uint32]) -> int:
    """Write them into `places`, which needs CONTACT_BLOCK spare entries, and count them.

    This is apart from the draws, whose long chain of products it would otherwise lengthen.
    """
    kept = 0
    for at in range(np.uint64(0), np.uint64(filled), np.uint64(2)):
        kept = _places(places, _WINNERS_FIRST, blocks[at], blocks[at + np.uint64(1)], kept)
    return kept


@inlined
def draw_contact(key: Key, contact: int, chance: float) -> bool:
    """What `draw_contacts` draws for one contact."""
    word = 2**32 - 1
    high, low = np.int64(key >> np.uint64(32)), np.int64(key) & word
    bits: Any = (contact ^ low) * PAIR_MULTIPLIERS[0] & word
    bits = ((bits ^ bits >> 16) + high) * PAIR_MULTIPLIERS[1] & word
    bits = (bits ^ bits >> 15) * PAIR_MULTIPLIERS[2] & word
    return bits >> 32 - PAIR_BITS < int(min(chance, 1.0) * 2**PAIR_BITS)
