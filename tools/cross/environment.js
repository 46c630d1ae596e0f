// Linked into each WebAssembly test program, which would otherwise see no environment variable.
// Emscripten declares Module, and ENV in a program that reads such variables.
// @ts-nocheck
/* global Module, ENV, process */
Module.preRun = [() => typeof ENV === "object" && Object.assign(ENV, process.env)];
