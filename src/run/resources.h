// What a module needs of its host whatever the kernel: variables, tables, literal samplers and the
// buffer for `printf`.
#pragma once

#include "run/plan.h"

namespace spirula::run {

// Adds their memory and their results to the plan. Returns a dispatch with nothing else bound.
// Refuses with `fail`.
Dispatch planResources(const reflect::Description& description,
                       std::span<const std::pair<std::string, Array>> variables, Plan& plan);

// The settings that the API's sampler gets. `isToldSettings`: the shader gets them as a number too.
uint32_t samplerBitsFor(const reflect::Description& description, uint32_t bits,
                        bool isToldSettings);

// Pads the contents to whole words.
void fillBuffer(Launch::Memory& buffer, Data contents);
// Returns its place.
uint32_t addBuffer(Launch& launch, Data contents);
// Eight bytes that become the address of a buffer.
Data addressOf(Launch& launch, uint32_t memory);

}  // namespace spirula::run
