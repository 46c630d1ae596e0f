/** @file
 * Reference counting, which lets worlds, workloads, cursors and pools be destroyed in any order,
 * and a spin lock for rarely used paths. */
#ifndef KEEL_CPP_SHARED_HPP
#define KEEL_CPP_SHARED_HPP

#include <atomic>
#include <utility>

/** @cond INTERNAL */
namespace keel::detail
{

/* The standard <mutex> and <memory> are not used, as each would take longer to compile than all of
 * this interface. */
class spin_guard
{
  public:
    explicit spin_guard(std::atomic<bool> &locked) noexcept : locked_(locked)
    {
        while (locked_.exchange(true, std::memory_order_acquire)) {
        }
    }
    spin_guard(const spin_guard &) = delete;
    spin_guard &operator=(const spin_guard &) = delete;
    ~spin_guard()
    {
        locked_.store(false, std::memory_order_release);
    }

  private:
    std::atomic<bool> &locked_;
};

class counted
{
  public:
    counted() = default;
    counted(const counted &) = delete;
    counted &operator=(const counted &) = delete;
    virtual ~counted() = default;

    void hold() noexcept
    {
        holders_.fetch_add(1, std::memory_order_relaxed);
    }

    void release() noexcept
    {
        /* The static analyser does not follow the count, and would take any release for the last.
         */
#ifndef __clang_analyzer__
        if (holders_.fetch_sub(1, std::memory_order_acq_rel) == 1)
            delete this;
#endif
    }

  private:
    std::atomic<unsigned> holders_{0};
};

template <class T> class shared
{
  public:
    shared() noexcept = default;
    explicit shared(T *object) noexcept : object_(object)
    {
        if (object_)
            object_->hold();
    }
    shared(const shared &other) noexcept : shared(other.object_)
    {
    }
    shared(shared &&other) noexcept : object_(other.object_)
    {
        other.object_ = nullptr;
    }
    shared &operator=(shared other) noexcept
    {
        T *old = object_;
        object_ = other.object_;
        other.object_ = old;
        return *this;
    }
    ~shared()
    {
        if (object_)
            object_->release();
    }

    T *get() const noexcept
    {
        return object_;
    }
    T *operator->() const noexcept
    {
        return object_;
    }
    explicit operator bool() const noexcept
    {
        return object_ != nullptr;
    }

  private:
    T *object_ = nullptr;
};

/* References that last as long as the list. */
class keep_list
{
  public:
    keep_list() = default;
    keep_list(const keep_list &) = delete;
    keep_list &operator=(const keep_list &) = delete;
    ~keep_list()
    {
        clear();
    }

    void clear() noexcept
    {
        while (first_)
            drop(first_);
    }

    /* Keeps `object`. If `key` is not null, any earlier object with the same key is released. */
    void keep(counted *object, const void *key = nullptr)
    {
        first_ = new node{shared<counted>(object), key, first_};
        for (node **at = &first_->next; key && *at; at = &(*at)->next)
            if ((*at)->key == key)
                return drop(*at);
    }

  private:
    struct node {
        shared<counted> object;
        const void *key;
        node *next;
    };

    static void drop(node *&place) noexcept
    {
        node *dropped = place;
        place = dropped->next;
        delete dropped;
    }

    node *first_ = nullptr;
};

} // namespace keel::detail
/** @endcond */

#endif
