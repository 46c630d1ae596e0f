/** @file
 * The mistakes that stop a build, each with a message that says how to fix it. */
#ifndef KEEL_CPP_MISUSE_HPP
#define KEEL_CPP_MISUSE_HPP

/** @cond INTERNAL */
namespace keel::detail
{

enum class misuse {
    none,
    not_a_class,
    incomplete,
    not_movable,
    not_copyable,
    no_default,
    two_declarations,
    c_type_owns,
    owns_memory,
    bad_field,
    no_signature,
    by_value,
    takes_world,
    bad_bundle,
    not_const,
    no_component,
    term_outside_view,
    use_in_view,
    temporary_list,
    rows_and_columns,
    named_twice,
    cannot_split,
    looks_up_written,
    read_only,
    condition_writes,
    wrong_callback,
    not_an_option
};

template <class... Misuses> constexpr misuse first_of(Misuses... all)
{
    misuse first = misuse::none;
    ((first = first == misuse::none ? all : first), ...);
    return first;
}

/* After a mistake, callers compile nothing else, so that there is only one error. `Culprit` is
 * there to be named in the compiler's message. */
template <misuse found, class Culprit> constexpr void refuse()
{
    static_assert(
        found != misuse::not_a_class,
        "keel: a component must be a struct, a class or an enum: wrap a number, a pointer, an "
        "array or an entity in a struct of its own");
    static_assert(found != misuse::incomplete,
                  "keel: this type is incomplete: include its definition first");
    static_assert(found != misuse::not_movable,
                  "keel: rows move, so a type must be movable and destructible: give it a move "
                  "constructor, or hold it in a std::unique_ptr member");
    static_assert(found != misuse::not_copyable,
                  "keel: this value cannot be copied: hand it over with std::move");
    static_assert(found != misuse::no_default,
                  "keel: this type has no default constructor: pass a value to set()");
    static_assert(found != misuse::two_declarations,
                  "keel: two C declarations name this one C++ type: give each a struct of its own");
    static_assert(found != misuse::c_type_owns,
                  "keel: the C macros move values by their bytes, and this type is not trivially "
                  "copyable: drop its macro, and list its fields with KEEL_DESCRIBE");
    static_assert(found != misuse::owns_memory,
                  "keel: links, timers, reductions and accumulations copy bytes: make this type "
                  "trivially copyable");
    static_assert(
        found != misuse::bad_field,
        "keel: a field must be a number, an enum, an entity, a described struct, or an array, "
        "vector or string of those, and not const: describe its type, or leave it out");
    static_assert(
        found != misuse::no_signature,
        "keel: the parameters declare what the function accesses: spell out their types, with no "
        "auto and no overloads");
    static_assert(
        found != misuse::by_value,
        "keel: a component cannot be taken by value: take const T & to read, T & to write, or "
        "T * if it is optional; capture data that is not a component in the lambda");
    static_assert(found != misuse::takes_world,
                  "keel: a system does not get the world: take keel::commands or keel::lookup<T>, "
                  "or keel::exclusive to do anything");
    static_assert(found != misuse::bad_bundle,
                  "keel: a bundle must be a plain struct of 1 to 12 parameters, whose only base is "
                  "keel::bundle: take it by value");
    static_assert(found != misuse::not_const,
                  "keel: this function runs on many threads at once, so it must be callable as "
                  "const: drop mutable and add to a keel::part<T>, or use system()");
    static_assert(found != misuse::no_component,
                  "keel: nothing says which entities to visit: add a T &, a const T & or a "
                  "keel::with<T>, or use system()");
    static_assert(found != misuse::term_outside_view,
                  "keel: this function is called once, not for each row: put its components and "
                  "filters in a keel::view<...>, or use each()");
    static_assert(found != misuse::use_in_view,
                  "keel: a view holds only components, the entity and filters: take the rest as "
                  "parameters beside it");
    static_assert(found != misuse::temporary_list, "keel: this temporary list would be destroyed "
                                                   "before the loop begins: keep it in a variable");
    static_assert(found != misuse::rows_and_columns,
                  "keel: a function gets either one row or one chunk: make every component a "
                  "keel::column<T>, or none");
    static_assert(found != misuse::named_twice,
                  "keel: one component is named twice and written: keep only the T &");
    static_assert(found != misuse::cannot_split,
                  "keel: each() runs on many threads and writes only its own row: take const "
                  "access, keel::commands, keel::sum<T> or keel::part<T>, or use system()");
    static_assert(found != misuse::looks_up_written,
                  "keel: each() cannot read in other entities a type that it writes: copy that "
                  "type in an earlier system, or use system()");
    static_assert(found != misuse::read_only,
                  "keel: this parameter only reads: drop the const from its type, or take "
                  "keel::edit<T> to insert and remove");
    static_assert(
        found != misuse::condition_writes,
        "keel: a condition may only read, and must return bool: make its parameters const");
    static_assert(found != misuse::wrong_callback,
                  "keel: this callback has the wrong parameters: a hook takes (keel::entity, const "
                  "T &), a timer's handler (keel::context &, keel::entity, const T &), and a "
                  "change's handler one more const T &");
    static_assert(found != misuse::not_an_option,
                  "keel: only options can follow the function: write each as a call, such as "
                  "keel::main_thread(), and capture any other data in the lambda");
}

} // namespace keel::detail
/** @endcond */

#endif
