/** @file
 * The pool of threads: parallel loops, and batches of jobs. */
#ifndef KEEL_CPP_POOL_HPP
#define KEEL_CPP_POOL_HPP

#include <initializer_list>
#include <keel/cpp/error.hpp>
#include <keel/cpp/misuse.hpp>
#include <keel/cpp/shared.hpp>
#include <keel/jobs.h>

namespace keel
{

class world;

/** @cond INTERNAL */
namespace detail
{

/* Of the exceptions of tasks that ran in any order, keeps the one with the lowest number. */
class first_thrown
{
  public:
    /* For use in a catch block. */
    KEEL_COLD_ void store(size_t number) noexcept
    {
        std::exception_ptr caught = std::current_exception();
        const spin_guard guard(locked_);
        if (!thrown_ || number < number_) {
            std::swap(thrown_, caught);
            number_ = number;
        }
    }

    void rethrow()
    {
        detail::rethrow(thrown_);
    }

  private:
    std::atomic<bool> locked_{false};
    size_t number_ = 0;
    std::exception_ptr thrown_;
};

template <class Body> struct parallel_call : first_thrown {
    const Body &body;

    explicit parallel_call(const Body &given) noexcept : body(given)
    {
    }

    static void run(void *user, size_t begin, size_t end, unsigned) noexcept
    {
        auto &call = *static_cast<parallel_call *>(user);
        KEEL_TRY_
        {
            if constexpr (!std::is_invocable_v<const Body &, size_t> &&
                          std::is_invocable_v<Body &, size_t>)
                refuse<misuse::not_const, Body>();
            else
                for (size_t i = begin; i < end; i++)
                    call.body(i);
        }
        KEEL_CATCH_
        {
            call.store(begin);
        }
    }
};

struct pool_state : counted {
    keel_pool *handle = nullptr;
    ~pool_state() override
    {
        keel_pool_destroy(handle);
    }
};

} // namespace detail
/** @endcond */

/** A keel_pool. Copies share one pool, which lasts until they, and the worlds and batches that use
 * it, have all been destroyed. Any thread. */
class pool
{
  public:
    /** A pool of this many threads, the waiting one included; 0 for all usable. */
    explicit pool(unsigned threads = 0) : pool(with_threads(threads))
    {
    }

    /** A pool with any options. */
    explicit pool(keel_pool_desc desc) : state_(new detail::pool_state)
    {
        desc.struct_size = sizeof desc;
        state_->handle = keel_pool_create(&desc);
        if (!state_->handle)
            detail::fail();
    }

    /** The pool for the C API. It is null if creating it failed, or if this object was moved
     * from. */
    keel_pool *handle() const noexcept
    {
        return state_ ? state_->handle : nullptr;
    }

    /** Calls `body(i)` for each `i` below `count`, in pieces of `grain` as keel_pool_for() does. An
     * exception ends its piece. Once all pieces have ended, the exception with the lowest `i` is
     * rethrown. */
    template <class Body> bool for_each(size_t count, const Body &body, size_t grain = 0) const
    {
        detail::parallel_call<Body> call(body);
        const keel_status status = keel_pool_for(handle(), count, grain, call.run, &call);
        call.rethrow();
        return detail::check(status);
    }

  private:
    friend class world;

    static keel_pool_desc with_threads(unsigned threads) noexcept
    {
        keel_pool_desc desc = {};
        desc.threads = threads;
        return desc;
    }

    detail::shared<detail::pool_state> state_;
};

/** Jobs that are waited for together. See keel_batch. */
class batch
{
  public:
    /** An empty batch. */
    explicit batch(pool threads)
        : pool_(std::move(threads)), handle_(keel_batch_create(pool_.handle()))
    {
        if (!handle_)
            detail::fail();
    }

    /** @cond INTERNAL */
    batch(const batch &) = delete;
    batch &operator=(const batch &) = delete;
    /** @endcond */

    /** Waits for its jobs, and drops their exceptions. A job may not destroy its own batch. */
    ~batch()
    {
        keel_batch_destroy(handle_);
    }

    /** Adds a job that calls `work()` once the jobs in `after` have ended, even if they threw. */
    template <class Work> keel_job submit(Work work, std::initializer_list<keel_job> after = {})
    {
        struct job {
            Work work;
            batch &owner;
            size_t number;
        };
        const keel_job_fn run = [](void *user, unsigned) {
            job *own = static_cast<job *>(user);
            KEEL_TRY_
            {
                own->work();
            }
            KEEL_CATCH_
            {
                own->owner.thrown_.store(own->number);
            }
            delete own;
        };
        auto *added = new job{std::move(work), *this, submitted_++};
        const keel_job_desc desc = {sizeof desc, run, added, after.begin(), after.size()};
        keel_job result = {};
        if (keel_batch_submit(handle_, &desc, &result) != KEEL_OK) {
            delete added;
            detail::fail();
        }
        return result;
    }

    /** Runs jobs until all have ended. If any threw, it rethrows the exception of the one that was
     * submitted first. */
    bool wait()
    {
        if (!detail::check(keel_batch_wait(handle_)))
            return false;
        thrown_.rethrow();
        return true;
    }

  private:
    pool pool_;
    keel_batch *handle_;
    std::atomic<size_t> submitted_{0};
    detail::first_thrown thrown_;
};

} // namespace keel

#endif
