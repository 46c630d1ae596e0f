/** @file
 * A type's qualified name, without RTTI and in one spelling for all compilers. */
#ifndef KEEL_CPP_NAME_HPP
#define KEEL_CPP_NAME_HPP

#include <cstdio>
#include <keel/cpp/error.hpp>
#include <keel/cpp/shared.hpp>

/** @cond INTERNAL */
namespace keel::detail
{

template <class T> const char *signature_of()
{
#if defined(_MSC_VER) && !defined(__clang__)
    return __FUNCSIG__;
#else
    return __PRETTY_FUNCTION__;
#endif
}

#if defined(_MSC_VER) && !defined(__clang__)
/* MSVC does not say which file it compiles. It numbers each file's unnamed namespace, though, which
 * keeps two files' types of one name apart. */
template <class T> const char *file_number_of()
{
    static char number[9];
    if (const char *found = std::strstr(__FUNCDNAME__, "?A0x"))
        (void)std::snprintf(number, sizeof number, "%.8s", found + 4);
    return number;
}
#define KEEL_SOURCE_FILE_(T) file_number_of<T>()
#elif defined(__BASE_FILE__)
#define KEEL_SOURCE_FILE_(T) __BASE_FILE__
#else
#define KEEL_SOURCE_FILE_(T) "unnamed"
#endif

/* A name as it is built. One that is too long keeps its start, and ends in a hash of the whole. */
class name_buffer
{
  public:
    void put(char c) noexcept
    {
        if (length_ < sizeof text_ - 1)
            text_[length_++] = c;
    }

    void put(const char *text) noexcept
    {
        while (*text)
            put(*text++);
    }

    char last() const noexcept
    {
        return length_ ? text_[length_ - 1] : '\0';
    }

    /* Takes off the last qualified name, with its arguments. */
    void drop_last_name() noexcept
    {
        for (int depth = 0; length_ && (depth || !std::strchr("<(,", last())); length_--)
            depth += (last() == '>' || last() == ')') - (last() == '<' || last() == '(');
    }

    const char *finish(size_t limit) noexcept
    {
        text_[length_] = '\0';
        if (length_ > limit) {
            unsigned long long hash = 14695981039346656037U; /* FNV-1a */
            for (size_t i = 0; i < length_; i++)
                hash = (hash ^ static_cast<unsigned char>(text_[i])) * 1099511628211U;
            (void)std::snprintf(text_ + limit - 17, 18, "~%016llx", hash);
        }
        return text_;
    }

  private:
    char text_[4096];
    size_t length_ = 0;
};

inline bool is_word_part(char c) noexcept
{
    return c && !std::strchr(" <>(),:*&[]{}-", c);
}

/* If the text at `at` is one that compilers spell differently, writes Keel's spelling of it and
 * returns the text's length. Otherwise returns 0. */
inline size_t respell(const char *at, const char *file, name_buffer &name) noexcept
{
    const char *const spellings[][2] = {{"{anonymous}", nullptr},
                                        {"(anonymous namespace)", nullptr},
                                        {"`anonymous-namespace'", nullptr},
                                        {"`anonymous namespace'", nullptr},
                                        {"__cxx11::", ""},
                                        {"__1::", ""},
                                        {"__2::", ""},
                                        {"std::string", "std::basic_string<char>"},
                                        {"std::string_view", "std::basic_string_view<char>"},
                                        {"struct ", ""},
                                        {"class ", ""},
                                        {"enum ", ""},
                                        {"union ", ""},
                                        {"__int64", "long long"},
                                        {"long long unsigned int", "unsigned long long"},
                                        {"long long int", "long long"},
                                        {"long unsigned int", "unsigned long"},
                                        {"long int", "long"},
                                        {"short unsigned int", "unsigned short"},
                                        {"short int", "short"}};
    for (const auto &spelling : spellings) {
        const size_t length = std::strlen(spelling[0]);
        if (std::strncmp(at, spelling[0], length) != 0 ||
            (is_word_part(at[length - 1]) && is_word_part(at[length])))
            continue;
        if (spelling[1]) {
            name.put(spelling[1]);
        } else {
            name.put('{');
            name.put(file);
            name.put('}');
        }
        return length;
    }
    return 0;
}

/* Extracts the type's name from a function's signature. An unnamed namespace is named after its
 * file. Clang does not show the function around a local type, so the function that GCC shows is
 * left out. */
inline void spell_type(const char *signature, const char *file, name_buffer &name) noexcept
{
    for (const char *at = file; *at; at++)
        if (*at == '/' || *at == '\\')
            file = at + 1;
    const char *const probe = signature_of<double>();
    const char *const found = std::strstr(probe, "double");
    const char *const end = signature + std::strlen(signature) - std::strlen(found + 6);
    for (const char *at = signature + (found - probe); at < end;) {
        if (const size_t length = is_word_part(name.last()) ? 0 : respell(at, file, name)) {
            at += length;
        } else if (!std::strncmp(at, ")::", 3) || !std::strncmp(at, ") const::", 9) ||
                   !std::strncmp(at, ")>::", 4)) {
            while (*at != ':')
                name.put(*at++);
            name.drop_last_name();
            at += 2;
        } else {
            if (*at != ' ' || (is_word_part(name.last()) && is_word_part(at[1])))
                name.put(*at);
            at++;
        }
    }
}

/* The name of one C++ type. Where two types are spelt alike, as local ones may be, the later gets a
 * number. */
struct type_name {
    char text[KEEL_MAX_NAME + 1];
    const type_name *earlier;

    KEEL_PER_LIBRARY_ KEEL_COLD_ type_name(const char *signature, const char *file) noexcept
    {
        static const type_name *latest;
        static std::atomic<bool> locked;
        name_buffer buffer;
        spell_type(signature, file, buffer);
        const char *const name = buffer.finish(KEEL_MAX_NAME - 11);
        const size_t length = std::strlen(name);
        std::memcpy(text, name, length + 1);
        const spin_guard guard(locked);
        unsigned number = 1;
        for (const type_name *other = latest; other; other = other->earlier)
            number += !std::strncmp(other->text, name, length) &&
                      (!other->text[length] || other->text[length] == '#');
        if (number > 1)
            (void)std::snprintf(text + length, sizeof text - length, "#%u", number);
        earlier = latest;
        latest = this;
    }
};

template <class T> KEEL_PER_LIBRARY_ const char *name_of()
{
    static const type_name name(signature_of<T>(), KEEL_SOURCE_FILE_(T));
    return name.text;
}

} // namespace keel::detail
/** @endcond */

#endif
