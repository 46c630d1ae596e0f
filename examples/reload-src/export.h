/* Marks a symbol that a plug-in exports to its host. */
#ifndef KEEL_EXAMPLES_RELOAD_EXPORT_H
#define KEEL_EXAMPLES_RELOAD_EXPORT_H

#ifdef _WIN32
#define PLUGIN_EXPORT __declspec(dllexport)
#else
#define PLUGIN_EXPORT __attribute__((visibility("default")))
#endif

#endif
