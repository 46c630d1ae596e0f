/* Platform: the Win32 API as Windows 8 has it, which brought WaitOnAddress(). */
#ifndef KEEL_SRC_PLATFORM_WIN32_H
#define KEEL_SRC_PLATFORM_WIN32_H

#ifdef _WIN32
#if !defined(_WIN32_WINNT) || _WIN32_WINNT < 0x0602
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0602
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>
#endif

#endif
