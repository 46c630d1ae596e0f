/** @file
 * The C functions that call C++ systems and conditions, and catch what those throw. */
#ifndef KEEL_CPP_SYSTEMS_HPP
#define KEEL_CPP_SYSTEMS_HPP

#include <keel/cpp/view.hpp>

/** @cond INTERNAL */
namespace keel::detail
{

struct condition_box : counted {
    bool (*test)(keel_ctx *) = nullptr;
    void (*declare)(declaration &) = nullptr;
};

/* The keel_ctx_user() of a system or a set. */
struct system_box : counted {
    world_state *state = nullptr;
    shared<world_state> borrowed; /* Set only for a borrowed world, whose state it keeps alive. */
    shared<condition_box> condition;

    template <class Box> static Box &of(keel_ctx *ctx) noexcept
    {
        return static_cast<Box &>(*static_cast<system_box *>(keel_ctx_user(ctx)));
    }

    /* For use in a catch block. A context keeps its first failure, so the exceptions of later rows
     * are dropped. */
    KEEL_COLD_ void fail_at(keel_ctx *ctx, const char *unit, keel_entity first) const noexcept
    {
        if (keel_ctx_status(ctx) != KEEL_OK)
            return;
        char place[48];
        (void)std::snprintf(place, sizeof place, "%s %lu: ", unit,
                            static_cast<unsigned long>(first.bits & UINT32_MAX));
        state->fail_with_caught(ctx, place);
    }
};

template <class Function> struct function_box : system_box {
    using all = typename signature_for<Function>::all;
    Function function;

    explicit function_box(Function &&given) : function(std::move(given))
    {
    }

    static void run_unsplit(keel_ctx *ctx) noexcept
    {
        auto &own = of<function_box>(ctx);
        const exception_scope hooks;
        KEEL_TRY_
        {
            all arguments{};
            if (arguments.open({ctx, nullptr}))
                arguments.call(own.function, 0);
            exception_scope::rethrow_innermost(nullptr, KEEL_OK);
        }
        KEEL_CATCH_
        {
            own.state->fail_with_caught(ctx, "");
        }
    }

    /* Where a slice ends may depend on timing. So the loop goes on after a row has thrown:
     * otherwise the set of rows that are written would depend on timing too. */
    static void run_split(keel_ctx *ctx) noexcept
    {
        const auto &own = of<function_box>(ctx);
        /* With a local copy of the function, the compiler knows that a store to a column cannot
         * change the captures, and can keep them in registers. */
        constexpr bool copies = std::is_trivially_copyable_v<Function> &&
                                std::is_copy_constructible_v<Function> && sizeof(Function) <= 128;
        const std::conditional_t<copies, Function, const Function &> body = own.function;
        KEEL_TRY_
        {
            all arguments{};
            if (!arguments.open({ctx, nullptr}))
                return;
            loop rows({ctx, nullptr}, keel_loop_begin(ctx, view_of<all>()));
            while (const keel_chunk *chunk = rows.next(arguments)) {
                const size_t count = calls_for<all>(chunk);
                size_t i = 0;
                do {
                    KEEL_TRY_
                    {
                        for (; i < count; i++)
                            arguments.call(body, i);
                        break;
                    }
                    KEEL_CATCH_
                    {
                        own.fail_at(ctx, all::traits & by_chunk ? "from entity" : "entity",
                                    chunk->entities[i]);
                    }
                } while (++i < count);
            }
        }
        KEEL_CATCH_
        {
            own.state->fail_with_caught(ctx, "");
        }
    }
};

template <class Function> struct predicate_box : condition_box {
    using all = typename signature_for<Function>::all;
    Function function;

    explicit predicate_box(Function &&given) : function(std::move(given))
    {
        test = evaluate;
        declare = all::declare;
    }

    static bool evaluate(keel_ctx *ctx) noexcept
    {
        const auto &owner = system_box::of<system_box>(ctx);
        KEEL_TRY_
        {
            all arguments{};
            return arguments.open({ctx, nullptr}) &&
                   arguments.call(static_cast<predicate_box *>(owner.condition.get())->function, 0);
        }
        KEEL_CATCH_
        {
            owner.state->fail_with_caught(ctx, "");
            return false;
        }
    }
};

} // namespace keel::detail
/** @endcond */

#endif
