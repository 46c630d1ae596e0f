"""Drives Keel through ctypes alone, with types, views and systems made at run time.

It shows that a binding needs no macro and no compiler. Its structs repeat those of release 0.1, so
it also fails if their layout changes. Usage: bindings.py LIBRARY
"""

import ctypes
import sys
import traceback
from contextlib import contextmanager
from ctypes import POINTER, Structure, byref, sizeof
from ctypes import c_bool, c_char_p, c_float, c_int, c_int64, c_size_t, c_uint, c_uint32, c_uint64
from ctypes import c_void_p as pointer
from typing import Any, Callable, Iterator

OK, ERROR_ACCESS, ERROR_TYPE = 0, 6, 8
ROLE_COMPONENT, ROLE_REDUCTION = 0, 3
TERM_READ, TERM_WRITE, TERM_WITHOUT = 0, 1, 4
USE_EMIT = 5
SCALARS = {c_float: 0x54, c_int64: 0x38}


def struct(**members: Any) -> Any:
    return type("struct", (Structure,), {"_fields_": list(members.items())})


Entity = struct(bits=c_uint64)
Field = struct(name=c_char_p, scalar=c_int, offset=c_size_t, count=c_size_t)
Type = struct(struct_size=c_size_t, id=c_uint32, role=c_int, name=c_char_p, size=c_size_t,
              align=c_size_t, flags=c_uint, scalar=c_int, fields=POINTER(Field),
              field_count=c_size_t, formula=pointer)
Value = struct(type=pointer, data=pointer)
Term = struct(kind=c_int, presence=c_int, type=pointer, view=pointer)
View = struct(struct_size=c_size_t, id=c_uint32, name=c_char_p, terms=POINTER(Term),
              term_count=c_size_t)
ChunkList = struct(chunks=pointer, count=c_size_t)
Use = struct(kind=c_int, type=pointer, view=pointer, resource=c_char_p)
WorldDesc = struct(struct_size=c_size_t, allocator=pointer, threads=c_uint, pool=pointer,
                   force_sharing=c_bool, auto_group=c_bool)
Condition = struct(once=c_bool, every=c_uint32, not_empty=pointer, test=pointer, uses=pointer)
SystemDesc = struct(struct_size=c_size_t, user=pointer, cleanup=pointer, view=pointer,
                    uses=POINTER(Use), commands=c_bool, creates=c_bool, exclusive=c_bool,
                    split=pointer, by_depth=c_bool, range=c_size_t, range_of=pointer,
                    grain=c_size_t, labels=pointer, before=pointer, after=pointer, needs=pointer,
                    when=Condition, main_thread=c_bool)
System = ctypes.CFUNCTYPE(None, pointer)

# Each function's result, and then its parameters.
SIGNATURES: dict[str, list[Any]] = {
    "keel_error_message": [c_char_p],
    "keel_error_status": [c_int],
    "keel_type_register": [pointer, POINTER(Type)],
    "keel_view_register": [pointer, POINTER(View)],
    "keel_view_chunk_size": [c_size_t, pointer],
    "keel_world_create": [pointer, POINTER(WorldDesc)],
    "keel_world_destroy": [c_int, pointer],
    "keel_world_hash": [c_int, pointer, POINTER(c_uint64)],
    "keel_entity_spawn": [Entity, pointer, POINTER(Value), c_size_t],
    "keel_component_get": [pointer, pointer, Entity, pointer],
    "keel_command_set": [c_int, pointer, Entity, Value],
    "keel_reduction_part": [pointer, pointer, pointer],
    "keel_loop_begin": [pointer, pointer, pointer],
    "keel_loop_next": [ChunkList, pointer],
    "keel_workload_create": [pointer, pointer, c_char_p],
    "keel_workload_run": [c_int, pointer],
    "keel_system_add": [c_int, pointer, c_char_p, System, POINTER(SystemDesc)],
    "keel_system_run": [c_int, pointer, c_char_p, System, POINTER(SystemDesc)],
}

keel = ctypes.CDLL(sys.argv[1])
for symbol, signature in SIGNATURES.items():
    getattr(keel, symbol).restype = signature[0]
    getattr(keel, symbol).argtypes = signature[1:]


def expect(actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"{actual!r} is not {expected!r}: {keel.keel_error_message()!r}")


def array(item: Any, *items: Any) -> Any:
    return (item * len(items))(*items)


def descriptor(kind: Any, **fields: Any) -> Any:
    return byref(kind(struct_size=sizeof(kind), **fields))


def register_type(name: bytes, layout: Any, role: int = ROLE_COMPONENT) -> Any:
    fields = [Field(member.encode(), SCALARS[scalar], getattr(layout, member).offset)
              for member, scalar in layout._fields_]
    return keel.keel_type_register(descriptor(Type, name=name, role=role, size=sizeof(layout),
                                              fields=array(Field, *fields),
                                              field_count=len(fields)))


Vector = struct(x=c_float, y=c_float)
Total = struct(rows=c_int64)
position = register_type(b"Position", Vector)
velocity = register_type(b"Velocity", Vector)
parked = register_type(b"Parked", struct())
moved = register_type(b"Moved", Total, ROLE_REDUCTION)

moving = keel.keel_view_register(descriptor(View, name=b"Moving", term_count=3, terms=array(
    Term, Term(TERM_WRITE, type=position), Term(TERM_READ, type=velocity),
    Term(TERM_WITHOUT, type=parked))))
Moving = struct(count=c_size_t, entities=POINTER(Entity), first_row=c_size_t,
                pos=POINTER(Vector), vel=POINTER(Vector))


def moving_chunks(ctx: int) -> Iterator[Any]:
    loop = keel.keel_loop_begin(ctx, moving)
    while (found := keel.keel_loop_next(loop)).count:
        yield from ctypes.cast(found.chunks, POINTER(Moving))[:found.count]


def move(ctx: int) -> None:
    """Moves each entity, and parks it once its x has reached 100."""
    part = Total.from_address(keel.keel_reduction_part(ctx, moved))
    for chunk in moving_chunks(ctx):
        part.rows += chunk.count
        for i in range(chunk.count):
            chunk.pos[i].x += chunk.vel[i].x
            chunk.pos[i].y += chunk.vel[i].y
            if chunk.pos[i].x >= 100:
                keel.keel_command_set(ctx, chunk.entities[i], Value(parked))


@contextmanager
def new_world(threads: int) -> Iterator[int]:
    world = keel.keel_world_create(descriptor(WorldDesc, threads=threads, force_sharing=True))
    yield world
    expect(keel.keel_world_destroy(world), OK)


def spawn(world: int, place: Any, speed: Any) -> Any:
    values = array(Value, Value(position, ctypes.addressof(place)),
                   Value(velocity, ctypes.addressof(speed)))
    return keel.keel_entity_spawn(world, values, len(values))


def simulate(threads: int) -> tuple[list[tuple[float, float]], list[int], int]:
    """After three frames: each entity's place, the rows that each frame moved, and the hash."""
    with new_world(threads) as world:
        entities = [spawn(world, Vector(x, 0), Vector(10, 1)) for x in range(100)]
        frame = keel.keel_workload_create(world, b"frame")
        callback = System(move)  # It must outlive the runs.
        keel.keel_system_add(frame, b"move", callback, descriptor(
            SystemDesc, split=moving, grain=8, commands=True,
            uses=array(Use, Use(USE_EMIT, moved), Use())))
        rows = []
        for _ in range(3):
            expect(keel.keel_workload_run(frame), OK)
            rows.append(Total.from_address(keel.keel_component_get(world, Entity(), moved)).rows)
        places = [Vector.from_address(keel.keel_component_get(world, entity, position))
                  for entity in entities]
        world_hash = c_uint64()
        expect(keel.keel_world_hash(world, byref(world_hash)), OK)
        return [(place.x, place.y) for place in places], rows, world_hash.value


def a_chunk_has_the_documented_layout() -> None:
    expect(keel.keel_view_chunk_size(moving), sizeof(Moving))


def a_split_system_writes_queues_and_reduces() -> None:
    places, rows, _ = simulate(1)
    frames = [3] * 80 + [2] * 10 + [1] * 10
    expect(places, [(x + 10 * count, count) for x, count in enumerate(frames)])
    expect(rows, [100, 90, 80])


def threads_change_nothing() -> None:
    expect(simulate(3), simulate(1))


def undeclared_access_is_refused_by_name() -> None:
    with new_world(1) as world:
        peek = System(lambda ctx: keel.keel_component_get(ctx, Entity(), position))
        expect(keel.keel_system_run(world, b"peek", peek, None), ERROR_ACCESS)
        expect(b"system 'peek': cannot read 'Position'" in keel.keel_error_message(), True)


def a_type_is_its_name_and_layout() -> None:
    expect(register_type(b"Position", Vector), position)
    expect(register_type(b"Position", Total), None)
    expect(keel.keel_error_status(), ERROR_TYPE)


def passes(test: Callable[[], None]) -> bool:
    try:
        test()
    except Exception:
        print("FAIL", test.__name__, traceback.format_exc())
        return False
    print("ok  ", test.__name__)
    return True


results = [passes(test) for test in (
    a_chunk_has_the_documented_layout, a_split_system_writes_queues_and_reduces,
    threads_change_nothing, undeclared_access_is_refused_by_name, a_type_is_its_name_and_layout)]
print(f"{results.count(True)} passed, {results.count(False)} failed")
sys.exit(not all(results))
